package io.gatun.core.engine.progress;

import io.gatun.core.Channel;
import io.gatun.core.Request;
import io.gatun.core.Status;

/** A request that succeeded before its call returned. */
public final class Finished implements Request {
    /** For everything but a receive. */
    public static final Finished NO_MESSAGE = new Finished(Channel.ANY_SOURCE, Channel.ANY_TAG, 0);

    private final int source;
    private final int tag;
    private final long bytes;

    public Finished(int source, int tag, long bytes) {
        this.source = source;
        this.tag = tag;
        this.bytes = bytes;
    }

    @Override
    public void await() {}

    @Override
    public boolean test() {
        return true;
    }

    @Override
    public boolean isDone() {
        return true;
    }

    @Override
    public boolean cancel() {
        return false;
    }

    @Override
    public Status status(Status status) {
        return status.set(source, tag, bytes, false);
    }
}
