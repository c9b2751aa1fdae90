package mpi;

import io.gatun.core.GatunException;
import io.gatun.facade.ThisProcess;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The error handler of one communicator, window or file. Public methods wrap their work in {@link #call} or {@link
 * #run}; hot ones catch {@link GatunException} and throw what {@link #raise} returns, which needs no lambda.
 */
final class Errors {
    /** COMM_WORLD's, which also serves handles that have none of their own. */
    static final Errors WORLD = new Errors(null);

    // Null stands for the default, so that this class can be initialised before MPI's constants.
    private volatile @Nullable Errhandler handler;

    Errors(@Nullable Errhandler handler) {
        this.handler = handler;
    }

    Errhandler handler() {
        Errhandler chosen = handler;
        return chosen == null ? MPI.ERRORS_ARE_FATAL : chosen;
    }

    void setHandler(Errhandler chosen) throws MPIException {
        handler = call(() -> Failure.required(chosen, MPI.ERR_ARG, "the error handler"));
    }

    <T extends @Nullable Object> T call(Supplier<T> work) throws MPIException {
        Job.checkRunning();
        try {
            return work.get();
        } catch (GatunException e) {
            throw raise(e);
        }
    }

    void run(Runnable work) throws MPIException {
        Job.checkRunning();
        try {
            work.run();
        } catch (GatunException e) {
            throw raise(e);
        }
    }

    /** Ends the job, or returns the exception for the caller to throw. */
    MPIException raise(GatunException failure) {
        if (!Job.isRunning()) {
            return Job.notRunning();
        }
        int errorClass = Failure.classOf(failure);
        MPIException error =
                new MPIException(errorClass, Failure.nameOf(errorClass) + ": " + failure.getMessage(), failure);
        if (!MPI.ERRORS_RETURN.equals(handler)) {
            ThisProcess.abort(Job.gatun(), errorClass, error.getMessage() + ", " + callSite(error), failure);
        }
        return error;
    }

    /** What {@code callErrhandler} does: nothing, unless errors are fatal. */
    void invoke(int errorCode) throws MPIException {
        Job.checkRunning();
        if (!MPI.ERRORS_RETURN.equals(handler)) {
            throw raise(new Failure(errorCode, "the program called the error handler"));
        }
    }

    private static String callSite(Throwable error) {
        String method = "a call";
        for (StackTraceElement frame : error.getStackTrace()) {
            if (!frame.getClassName().startsWith("mpi.")) {
                return "in " + method + " at " + frame;
            }
            method = frame.getMethodName();
        }
        return "in " + method;
    }
}
