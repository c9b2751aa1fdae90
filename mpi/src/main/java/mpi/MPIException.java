package mpi;

import org.jspecify.annotations.Nullable;

/** A failed call under {@link MPI#ERRORS_RETURN}, or any call before {@link MPI#Init} or after {@link MPI#Finalize}. */
public final class MPIException extends Exception {
    private static final long serialVersionUID = 1;

    private final int errorClass;

    MPIException(int errorClass, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.errorClass = errorClass;
    }

    public MPIException(String message) {
        this(MPI.SUCCESS, message, null);
    }

    public MPIException(Throwable cause) {
        this(MPI.SUCCESS, cause.toString(), cause);
    }

    /** The same as {@link #getErrorClass()}. */
    public int getErrorCode() {
        return errorClass;
    }

    /** One of the {@code MPI.ERR_} constants, or 0 if the program made this exception itself. */
    public int getErrorClass() {
        return errorClass;
    }
}
