package mpjbuf;

/** The size that a program asks a {@link Buffer} to have. It owns no memory, and any thread may use it. */
public interface RawBuffer {
    int getCapacity();

    /** Does nothing: the collector frees a buffer. */
    default void free() {}
}
