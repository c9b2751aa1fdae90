package mpi;

import io.gatun.core.GatunException;
import java.util.function.Supplier;
import mpjdev.MPJDevException;
import org.jspecify.annotations.Nullable;

/** The failure of any call. It is unchecked, and if it leaves {@code main} the launcher ends the job. */
public class MPIException extends MPJDevException {
    private static final long serialVersionUID = 1;

    public MPIException() {
        super(null, null);
    }

    public MPIException(String message) {
        super(message, null);
    }

    public MPIException(Throwable cause) {
        super(cause instanceof GatunException ? cause.getMessage() : String.valueOf(cause), cause);
    }

    /** Calls that must not allocate catch {@link GatunException} themselves. */
    static <T extends @Nullable Object> T wrapping(Supplier<T> work) {
        try {
            return work.get();
        } catch (GatunException e) {
            throw new MPIException(e);
        }
    }

    static <T> T ifNull(@Nullable T argument, String name) {
        if (argument == null) {
            throw new MPIException(name + " is null");
        }
        return argument;
    }
}
