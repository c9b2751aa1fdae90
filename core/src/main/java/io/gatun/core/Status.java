package io.gatun.core;

import io.gatun.core.data.Datatype;

/** Describes a message. Mutable, so that a blocking receive can report into one without allocating; not thread-safe. */
public final class Status {
    private int source = Channel.ANY_SOURCE;
    private int tag = Channel.ANY_TAG;
    private long bytes;
    private boolean cancelled;

    /** The sender's rank in the communicator. */
    public int source() {
        return source;
    }

    public int tag() {
        return tag;
    }

    public long bytes() {
        return bytes;
    }

    /** How many whole elements of {@code type} the message holds. */
    public long count(Datatype type) {
        return type.size() == 0 ? 0 : bytes / type.size();
    }

    public boolean isCancelled() {
        return cancelled;
    }

    public Status set(int source, int tag, long bytes, boolean cancelled) {
        this.source = source;
        this.tag = tag;
        this.bytes = bytes;
        this.cancelled = cancelled;
        return this;
    }

    @Override
    public String toString() {
        return cancelled ? "cancelled" : bytes + " bytes from rank " + source + ", tag " + tag;
    }
}
