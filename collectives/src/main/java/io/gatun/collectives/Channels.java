package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.Group;
import java.util.ArrayList;
import java.util.List;

/** The private channel of a communicator's collectives, and those that are opened from it on first use. */
final class Channels {
    final Channel main;
    private final List<Channel> opened = new ArrayList<>();

    Channels(Channel main) {
        this.main = main;
    }

    /** Ranks that pass the same key and group get the same channel. */
    Channel open(long key, Group group) {
        Channel channel = main.open(main.deriveContext(key), group, group);
        opened.add(channel);
        return channel;
    }

    void close() {
        opened.forEach(Channel::close);
        main.close();
    }
}
