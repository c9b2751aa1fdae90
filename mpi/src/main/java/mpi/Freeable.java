package mpi;

/**
 * A handle that a program can give up, once no other thread uses it. One that it forgets is freed by the garbage
 * collector.
 */
public interface Freeable {
    /** Makes this a null handle. Operations that use it still end, and freeing it again does nothing. */
    void free() throws MPIException;
}
