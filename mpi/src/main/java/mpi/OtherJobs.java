package mpi;

import io.gatun.Communicator;
import io.gatun.Port;
import io.gatun.Program;
import io.gatun.core.GatunException;
import io.gatun.facade.Arguments;
import io.gatun.facade.ThisProcess;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Translates MPI's ports, names and spawn arguments. Thread-safe. */
final class OtherJobs {
    private static final Map<String, Port> PORTS = new ConcurrentHashMap<>();
    private static @Nullable Intercomm parent;

    private OtherJobs() {}

    static synchronized Intercomm parent() {
        if (parent == null) {
            parent = new Intercomm(null, new Errors(null));
            if (Job.gatun().parent().isPresent()) {
                parent.bind(Job.gatun().parent().get());
                parent.rename("MPI_COMM_PARENT");
            }
        }
        return parent;
    }

    static String openPort() {
        Port port = Job.gatun().openPort();
        PORTS.put(port.name(), port);
        return port.name();
    }

    static @Nullable Port port(@Nullable String name) {
        return name == null ? null : PORTS.get(name.trim());
    }

    static void closePort(@Nullable String name) {
        Port port = port(name);
        if (port == null) {
            throw new Failure(MPI.ERR_PORT, "this rank has no open port of that name");
        }
        PORTS.remove(port.name());
        port.close();
    }

    static String lookUp(String service) {
        return Job.gatun()
                .names()
                .lookUp(given(service, "name"))
                .orElseThrow(
                        () -> new Failure(
                                MPI.ERR_NAME,
                                "the name '" + service
                                        + "' is not published; separate jobs share names only if GATUN_NAMES is the same in both"));
    }

    static String given(@Nullable String text, String what) {
        return Failure.required(text, MPI.ERR_ARG, "the " + what);
    }

    /** A root with bad arguments spawns nothing, which fails the call on the other ranks too. */
    static Communicator spawn(Communicator ranks, int root, Supplier<List<Program>> programs, int @Nullable [] codes) {
        List<Program> chosen = List.of();
        GatunException refusal = null;
        try {
            chosen = ranks.rank() == root ? programs.get() : chosen;
        } catch (GatunException e) {
            refusal = e;
        }
        try {
            Communicator children = ranks.spawn(root, chosen.toArray(Program[]::new));
            report(codes, children.remoteGroup().size(), MPI.SUCCESS);
            return children;
        } catch (GatunException e) {
            report(codes, Integer.MAX_VALUE, MPI.ERR_SPAWN);
            throw refusal != null ? refusal : e;
        }
    }

    private static void report(int @Nullable [] codes, int ranks, int code) {
        if (codes != null) {
            Arrays.fill(codes, 0, Math.min(ranks, codes.length), code);
        }
    }

    static List<Program> programs(
            String[] commands, String @Nullable [] @Nullable [] argv, int[] ranks, Info @Nullable [] infos) {
        int count = Arguments.given(commands, "commands").length;
        int[] sizes = Arguments.first(ranks, count, "numbers of ranks");
        Arguments.checkLength(argv == null ? count : argv.length, count, "lists of arguments");
        Arguments.checkLength(infos == null ? count : infos.length, count, "Info objects");
        List<Program> programs = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            List<String> command = new ArrayList<>();
            command.add(commands[i]);
            if (argv != null && argv[i] != null) {
                command.addAll(Arrays.asList(argv[i]));
            }
            command.forEach(word -> Failure.required(word, MPI.ERR_ARG, "a word of the command " + command));
            try {
                programs.add(program(sizes[i], command, Info.hints(infos == null ? null : infos[i])));
            } catch (InvalidPathException e) {
                throw new Failure(MPI.ERR_SPAWN, String.valueOf(e.getMessage()), e);
            }
        }
        return programs;
    }

    private static Program program(int ranks, List<String> command, Map<String, String> hints) {
        requireThisHost(hints);
        Path directory = Path.of(hints.getOrDefault("wdir", ""));
        for (String folder : hints.getOrDefault("path", "").split(":", -1)) {
            Path file = directory.resolve(folder).resolve(command.getFirst());
            if (!folder.isEmpty() && Files.isRegularFile(file)) {
                command.set(0, file.toAbsolutePath().toString());
                break;
            }
        }
        Map<String, String> variables = new HashMap<>();
        for (String line : hints.getOrDefault("env", "")
                .lines()
                .filter(line -> !line.isBlank())
                .toList()) {
            int equals = line.indexOf('=');
            if (equals < 1) {
                throw new Failure(MPI.ERR_INFO_VALUE, "each line of env must be NAME=VALUE, but one is '" + line + "'");
            }
            variables.put(line.substring(0, equals), line.substring(equals + 1));
        }
        return new Program(ranks, command, directory, variables);
    }

    private static void requireThisHost(Map<String, String> hints) {
        for (String key : List.of("host", "add-host", "hostfile", "add-hostfile")) {
            String value = hints.get(key);
            if (value != null
                    && (key.endsWith("file")
                            || !Arrays.stream(value.split(",", -1)).allMatch(OtherJobs::isThisHost))) {
                throw new Failure(
                        MPI.ERR_SPAWN,
                        key + " is '" + value
                                + "', but ranks are spawned on the root's host; choose a root on the host that you want");
            }
        }
    }

    private static boolean isThisHost(String hostAndSlots) {
        String host = hostAndSlots.strip().replaceFirst(":[0-9]+$", "");
        String own = ThisProcess.hostName();
        return Set.of("localhost", "127.0.0.1").contains(host)
                || (host + ".").startsWith(own + ".")
                || own.startsWith(host + ".");
    }
}
