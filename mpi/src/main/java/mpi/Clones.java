package mpi;

/** Lets {@code clone}, which declares no exception, stand for {@code dup}. */
final class Clones {
    interface Dup<T> {
        T dup() throws MPIException;
    }

    private Clones() {}

    static <T> T of(Dup<T> original) {
        try {
            return original.dup();
        } catch (MPIException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }
}
