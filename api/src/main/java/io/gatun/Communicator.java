package io.gatun;

import io.gatun.core.Channel;

/** A group of ranks that exchange messages. Any thread may call. */
public final class Communicator {
    private final Channel channel;

    Communicator(Channel channel) {
        this.channel = channel;
    }

    /** The primitives under this communicator. */
    public Channel channel() {
        return channel;
    }
}
