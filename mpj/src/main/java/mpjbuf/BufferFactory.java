package mpjbuf;

/** Makes what the constructor of a {@link Buffer} takes. Thread-safe. */
public final class BufferFactory {
    private BufferFactory() {}

    public static RawBuffer create(int capacity) {
        return () -> capacity;
    }

    public static void destroy(RawBuffer buffer) {
        buffer.free();
    }
}
