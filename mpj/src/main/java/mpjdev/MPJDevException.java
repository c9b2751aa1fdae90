package mpjdev;

import org.jspecify.annotations.Nullable;

/** The superclass that MPJ Express gives {@code mpi.MPIException}, and which some programs catch. */
public class MPJDevException extends RuntimeException {
    private static final long serialVersionUID = 1;

    protected MPJDevException(@Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
