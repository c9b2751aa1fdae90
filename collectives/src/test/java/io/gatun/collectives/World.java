package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.shm.Ranks;

/** A channel with its collectives, which is as much of a communicator as these tests need. */
final class World extends BlockingCollectives {
    interface Body {
        void run(World world) throws Exception;
    }

    private final Channel channel;

    World(Channel channel) {
        super(channel);
        this.channel = channel;
    }

    /** Runs ranks as threads on real shared memory, for what a simulation's turns would hide. */
    static void onThreads(int size, Body body) {
        try (Ranks ranks = new Ranks(size)) {
            ranks.each(channel -> body.run(new World(channel)));
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    Channel channel() {
        return channel;
    }

    int rank() {
        return channel.rank();
    }

    int size() {
        return channel.size();
    }

    World duplicate() {
        World copy = new World(channel.duplicate());
        copy.algorithms().inherit(algorithms());
        return copy;
    }

    @Override
    public void revoke() {
        channel.revoke();
        super.revoke();
    }

    @Override
    public void close() {
        super.close();
        channel.close();
    }
}
