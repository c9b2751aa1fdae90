package mpi;

import io.gatun.core.GatunException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A send or receive that can be started again and again, until it is freed. Its thread rule is that of {@link Request}.
 */
public final class Prequest extends Request {
    private @Nullable Consumer<Request> starter;

    /** {@code starter} starts the operation and {@linkplain #activate activates} the request that it is given. */
    Prequest(Errors errors, Consumer<Request> starter) {
        super(errors);
        this.starter = starter;
    }

    @Override
    boolean isReusable() {
        return starter != null;
    }

    public void start() throws MPIException {
        try {
            if (isActive()) {
                throw new Failure(MPI.ERR_REQUEST, "the request is active; wait for it before you start it again");
            }
            Failure.required(starter, MPI.ERR_REQUEST, "the request").accept(this);
        } catch (GatunException e) {
            throw errors.raise(e);
        }
    }

    public static void startAll(Prequest[] requests) throws MPIException {
        for (Prequest request : given(requests)) {
            if (request == null) {
                throw Errors.WORLD.raise(new Failure(MPI.ERR_REQUEST, "a request in the array is null"));
            }
            request.start();
        }
    }

    @Override
    public void free() throws MPIException {
        super.free();
        starter = null;
    }
}
