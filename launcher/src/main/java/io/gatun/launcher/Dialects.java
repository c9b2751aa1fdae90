package io.gatun.launcher;

import io.gatun.launcher.input.BadInput;
import io.gatun.launcher.rank.Installation;
import io.gatun.supervisor.JavaCommand;
import java.io.IOException;
import java.nio.file.Path;

/** Recognises a program that was started with the wrong one of the two packages called {@code mpi}. */
final class Dialects {

    /** What a JVM says when a class or member of those packages is not as the program was compiled. */
    private static final String LINK_FAILURE = "(?s).*java\\.lang\\.(NoSuchMethod|NoSuchField|NoClassDefFound"
            + "|IncompatibleClassChange|AbstractMethod|IllegalAccess|Verify)Error.*\\b(mpi|mpjbuf|mpjdev)[./][A-Z].*";

    private Dialects() {}

    static String explain(String failure, String api) {
        return failure.matches(LINK_FAILURE) ? failure + "; if it was compiled for " + advice(other(api)) : failure;
    }

    /** As {@link SourceCompiler#compile}, but one line replaces the errors of a program of the other dialect. */
    static String compile(Path source, JavaCommand java, String api, String classPath) throws IOException {
        try {
            return SourceCompiler.compile(source, java, classPath);
        } catch (BadInput errors) {
            try {
                SourceCompiler.compile(source, java, Installation.classPath(other(api)));
            } catch (BadInput alsoThere) {
                throw errors;
            }
            throw new BadInput(source + " does not compile as it is; since it is written for " + advice(other(api)));
        }
    }

    private static String other(String api) {
        return api.equals(Installation.MPJ) ? Installation.DEFAULT_API : Installation.MPJ;
    }

    private static String advice(String api) {
        return (api.equals(Installation.MPJ) ? "MPJ Express or mpiJava" : "Open MPI's bindings")
                + ", start it with gatun run --api " + api;
    }
}
