package io.gatun.launcher;

import io.gatun.core.affinity.CpuSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;

/**
 * Writes the /sys of a made-up machine. Each socket is a NUMA node with two L3 groups.
 *
 * @param threadsApart whether a core's threads are numbered as on x86 (0 and 8) rather than next to each other
 * @param socketsInterleaved whether consecutive cores belong to different sockets, as some firmware has it
 */
record Machine(int sockets, int coresPerSocket, int threadsPerCore, boolean threadsApart, boolean socketsInterleaved) {
    static final Machine TWO_BY_FOUR = new Machine(2, 4, 1, false, false);
    static final Machine FOUR_SOCKETS = new Machine(4, 2, 1, false, true);
    static final Machine THREADS_APART = new Machine(2, 4, 2, true, false);
    static final Machine THREADS_ADJACENT = new Machine(2, 4, 2, false, false);

    CpuSet cpus() {
        return CpuSet.parse("0-" + (sockets * coresPerSocket * threadsPerCore - 1));
    }

    private int core(int cpu) {
        return threadsApart ? cpu % (sockets * coresPerSocket) : cpu / threadsPerCore;
    }

    private int socket(int cpu) {
        return socketsInterleaved ? core(cpu) % sockets : core(cpu) / coresPerSocket;
    }

    private int cache(int cpu) {
        int inSocket = socketsInterleaved ? core(cpu) / sockets : core(cpu) % coresPerSocket;
        return 2 * socket(cpu) + 2 * inSocket / coresPerSocket;
    }

    Path write(Path root) throws IOException {
        Path system = root.resolve("sys/devices/system");
        write(system.resolve("cpu/online"), cpus());
        write(root.resolve("proc/cpuinfo"), "");
        for (int cpu : cpus().stream().toArray()) {
            Path folder = system.resolve("cpu/cpu" + cpu);
            write(folder.resolve("topology/physical_package_id"), socket(cpu));
            write(folder.resolve("topology/core_id"), core(cpu));
            write(folder.resolve("cache/index3/level"), 3);
            write(folder.resolve("cache/index3/type"), "Unified");
            write(folder.resolve("cache/index3/size"), "1024K");
            writeGroup(folder.resolve("topology"), "thread_siblings_list", "thread_siblings", cpu, this::core);
            writeGroup(folder.resolve("topology"), "core_siblings_list", "core_siblings", cpu, this::socket);
            writeGroup(folder.resolve("cache/index3"), "shared_cpu_list", "shared_cpu_map", cpu, this::cache);
            writeGroup(system.resolve("node/node" + socket(cpu)), "cpulist", "cpumap", cpu, this::socket);
        }
        return root;
    }

    private void writeGroup(Path folder, String list, String mask, int cpu, IntUnaryOperator group) throws IOException {
        CpuSet members = CpuSet.of(cpus().stream()
                .filter(other -> group.applyAsInt(other) == group.applyAsInt(cpu))
                .toArray());
        write(folder.resolve(list), members);
        write(folder.resolve(mask), mask(members));
    }

    /** Puts the machine's process into a cpuset. */
    static void confine(Path root, CpuSet allowed) throws IOException {
        write(root.resolve("proc/mounts"), "cgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0");
        write(root.resolve("proc/self/cpuset"), "/job");
        write(root.resolve("sys/fs/cgroup/cpuset/job/cpuset.cpus"), allowed);
    }

    private static String mask(CpuSet cpus) {
        return "%08x".formatted(cpus.stream().map(cpu -> 1 << cpu).sum());
    }

    private static void write(Path file, Object text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text + "\n");
    }
}
