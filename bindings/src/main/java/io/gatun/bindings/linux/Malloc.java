package io.gatun.bindings.linux;

/** Native memory whose pages cost nothing until they are touched, and that is freed at once. Any thread may call. */
public final class Malloc {
    private static final CFunction MALLOC = CFunction.returningLong("malloc");
    private static final CFunction FREE = CFunction.returningInt("free");

    private Malloc() {}

    /** Returns the address of uninitialised memory, which the caller owns. */
    public static long allocate(long bytes) {
        long address = MALLOC.invoke(bytes, 0, 0, 0, 0, 0);
        if (address == 0) {
            throw new ErrnoException("malloc", Errno.ENOMEM);
        }
        return address;
    }

    public static void free(long address) {
        FREE.invoke(address, 0, 0, 0, 0, 0);
    }
}
