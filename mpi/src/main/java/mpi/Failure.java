package mpi;

import io.gatun.core.GatunException;
import io.gatun.file.FileException;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/** A failure on its way to an error handler, with an error class that no {@link Kind} stands for. */
final class Failure extends GatunException {
    private static final long serialVersionUID = 1;

    private final int errorClass;

    Failure(int errorClass, String message) {
        this(errorClass, message, null);
    }

    Failure(int errorClass, String message, @Nullable Throwable cause) {
        super(Kind.ARGUMENT, message, cause);
        this.errorClass = errorClass;
    }

    /** Returns an argument that must not be null. */
    static <T> T required(@Nullable T value, int errorClass, String what) {
        if (value == null) {
            throw new Failure(errorClass, what + " is null");
        }
        return value;
    }

    static int classOf(GatunException e) {
        if (e instanceof Failure failure) {
            return failure.errorClass;
        }
        return switch (e.kind()) {
            case BUFFER -> MPI.ERR_BUFFER;
            case COUNT -> MPI.ERR_COUNT;
            case TYPE -> MPI.ERR_TYPE;
            case TAG -> MPI.ERR_TAG;
            case RANK -> MPI.ERR_RANK;
            case ROOT -> MPI.ERR_ROOT;
            case GROUP -> MPI.ERR_GROUP;
            case OP -> MPI.ERR_OP;
            case TOPOLOGY -> MPI.ERR_TOPOLOGY;
            case RANGE -> MPI.ERR_DISP;
            case EPOCH -> MPI.ERR_RMA_SYNC;
            case ARGUMENT -> MPI.ERR_ARG;
            case TRUNCATED -> MPI.ERR_TRUNCATE;
            case MISMATCH -> MPI.ERR_NOT_SAME;
            case PEER -> MPI.ERR_PROC_ABORTED;
            case FILE -> e instanceof FileException file ? FileArguments.classOf(file) : MPI.ERR_IO;
            case PORT -> MPI.ERR_PORT;
            case NAME -> MPI.ERR_NAME;
            case SERVICE -> MPI.ERR_SERVICE;
            case SPAWN -> MPI.ERR_SPAWN;
            case RESOURCE -> MPI.ERR_NO_MEM;
            default -> MPI.ERR_OTHER;
        };
    }

    /** The name that C gives an error class, which is what people search for. */
    static String nameOf(int errorClass) {
        for (Field field : MPI.class.getFields()) {
            try {
                if (field.getName().startsWith("ERR_") && field.getInt(null) == errorClass) {
                    return "MPI_" + field.getName();
                }
            } catch (IllegalAccessException e) {
                throw new LinkageError(field + " is public", e);
            }
        }
        return "error " + errorClass;
    }
}
