package mpi;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A send or receive that can be started again and again. Its thread rule is that of {@link Request}. */
public class Prequest extends Request {
    private final Supplier<Request> starter;

    Prequest(Supplier<Request> starter) {
        super(null);
        this.starter = starter;
    }

    /** As in MPJ Express, an earlier start that nobody has waited for goes on by itself. */
    public void Start() {
        Free();
        transfer = starter.get().transfer;
    }

    public static void Startall(@Nullable Prequest[] requests) {
        for (Prequest request : MPIException.ifNull(requests, "the array of requests")) {
            if (request != null) {
                request.Start();
            }
        }
    }
}
