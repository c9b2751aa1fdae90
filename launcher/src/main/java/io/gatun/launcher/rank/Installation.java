package io.gatun.launcher.rank;

import io.gatun.launcher.input.BadInput;
import io.gatun.supervisor.JavaRuntime;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** The folder with bin/ and lib/ that this launcher runs from. bin/gatun names it, and the start-up cache, in properties. */
public final class Installation {
    public static final String DEFAULT_API = "mpi";
    public static final String MPJ = "mpj";

    /** Each is in lib/gatun-NAME.jar. They all define package mpi, so a class path has only one. */
    private static final Set<String> FACADES = Set.of("mpi", "mpj");

    private static final Set<String> LAUNCHER_ONLY = Set.of("gatun-launcher.jar", "jackson-core.jar");

    private static final Map<String, JavaRuntime> RUNTIMES = new ConcurrentHashMap<>();

    private Installation() {}

    public static Path home() {
        String home = System.getProperty("gatun.home");
        if (home == null) {
            throw new BadInput("start the launcher through bin/gatun");
        }
        return Path.of(home);
    }

    public static String version() {
        return "Gatun %s on JDK %s in %s"
                .formatted(
                        Installation.class.getPackage().getImplementationVersion(),
                        Runtime.version(),
                        System.getProperty("java.home"));
    }

    /** What a rank that uses the given facade runs on. */
    static JavaRuntime runtime(String api) {
        return RUNTIMES.computeIfAbsent(api, Installation::findRuntime);
    }

    private static JavaRuntime findRuntime(String api) {
        File lib = home().resolve("lib").toFile();
        if (!FACADES.contains(api) || !new File(lib, "gatun-" + api + ".jar").exists()) {
            throw new BadInput("--api is '" + api + "', but " + lib + " has no such facade");
        }
        Set<String> names = new TreeSet<>(List.of(Objects.requireNonNull(lib.list())));
        names.removeIf(name -> !name.endsWith(".jar") || LAUNCHER_ONLY.contains(name));
        FACADES.stream().filter(other -> !other.equals(api)).forEach(other -> names.remove("gatun-" + other + ".jar"));
        List<String> gatun = new ArrayList<>();
        List<String> libraries = new ArrayList<>();
        for (String name : names) {
            (name.startsWith("gatun") ? gatun : libraries).add(new File(lib, name).getPath());
        }
        Path cache = Path.of(System.getProperty("gatun.caches", "") + "-" + api + ".aot");
        return new JavaRuntime(
                gatun, libraries, true, cache.isAbsolute() && cache.toFile().length() > 0 ? cache : null);
    }

    /** The jars to compile against, and to run with under another launcher. */
    public static String classPath(String api) {
        return String.join(":", runtime(api).allJars());
    }
}
