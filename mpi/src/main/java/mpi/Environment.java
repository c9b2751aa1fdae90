package mpi;

import io.gatun.facade.ThisProcess;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a process can learn about how it was started. */
final class Environment {
    private static final List<String> THREAD_LEVELS = List.of("SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE");

    private Environment() {}

    /** The entries of {@link MPI#INFO_ENV}. */
    static Map<String, String> describe() {
        String size = Integer.toString(Job.gatun().world().size());
        String[] command = System.getProperty("sun.java.command", "java").split(" ", 2);
        String arch = System.getProperty("os.arch");
        Map<String, String> entries = new LinkedHashMap<>();
        entries.put("command", command[0]);
        if (command.length > 1) {
            entries.put("argv", command[1]);
        }
        entries.put("maxprocs", size);
        entries.put("soft", size);
        entries.put("host", ThisProcess.hostName());
        entries.put("arch", arch.equals("amd64") ? "x86_64" : arch);
        entries.put("wdir", System.getProperty("user.dir"));
        entries.put("thread_level", "MPI_THREAD_" + THREAD_LEVELS.get(Job.threadLevel()));
        entries.put("ompi_num_apps", "1");
        entries.put("ompi_first_rank", "0");
        entries.put("ompi_np", size);
        return entries;
    }

    /** The value of a predefined attribute of communicators, or null if {@code key} is none. */
    static @Nullable Object attribute(int key) {
        return switch (key) {
            case MPI.TAG_UB -> Integer.MAX_VALUE;
            case MPI.HOST -> MPI.PROC_NULL;
            case MPI.IO -> MPI.ANY_SOURCE;
            case MPI.WTIME_IS_GLOBAL -> false;
            case MPI.APPNUM -> Integer.valueOf(System.getenv().getOrDefault("OMPI_MCA_orte_app_num", "0"));
            case MPI.LASTUSEDCODE -> MPI.ERR_LASTCODE;
            case MPI.UNIVERSE_SIZE -> Job.gatun().world().size();
            default -> null;
        };
    }
}
