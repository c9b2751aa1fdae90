package io.gatun.core.memory;

/** A sealed memory file that this process made and mapped. Its id is never used again in the process's life. */
public final class Chunk {
    private final int id;
    private final int descriptor;
    private final long address;
    private final long bytes;

    Chunk(int id, int descriptor, long address, long bytes) {
        this.id = id;
        this.descriptor = descriptor;
        this.address = address;
        this.bytes = bytes;
    }

    public int id() {
        return id;
    }

    public int descriptor() {
        return descriptor;
    }

    public long address() {
        return address;
    }

    public long bytes() {
        return bytes;
    }
}
