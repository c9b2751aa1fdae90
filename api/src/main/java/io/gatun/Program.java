package io.gatun;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * What {@link Communicator#spawn} starts. Immutable.
 *
 * @param command a program and its arguments, which no shell reads. A {@code java} command gets this JVM's JDK, and this
 *     JVM's class path after its own
 * @param directory where it runs
 * @param environment variables to add to this process's
 */
public record Program(int ranks, List<String> command, Path directory, Map<String, String> environment) {
    public Program {
        command = List.copyOf(command);
        environment = Map.copyOf(environment);
    }

    /** So many ranks of a command, in this process's folder. */
    public static Program of(int ranks, String... command) {
        return new Program(ranks, List.of(command), Path.of(""), Map.of());
    }
}
