package io.gatun.benchmarks;

import io.gatun.benchmarks.cases.Case;
import io.gatun.benchmarks.rank.Memory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An installed C MPI: how to build the twin for it, and how to run it at its best on one node. */
record Mpi(Path bin, String suffix, boolean isOpenMpi, String version) {
    /** Debian installs its MPIs side by side under these names. */
    private static final List<String> SUFFIXES = List.of(".openmpi", ".mpich", "");

    private static final Pattern VERSION = Pattern.compile("(Open MPI|OpenRTE|HYDRA)\\D+([\\w.]+)");
    private static final Duration LIMIT = Duration.ofMinutes(2);

    /** Those under the prefixes, and then those on the PATH. */
    static List<Mpi> find(List<Path> prefixes) throws IOException, InterruptedException {
        List<Mpi> found = new ArrayList<>();
        for (Path prefix : prefixes) {
            if (!found.addAll(in(prefix.toAbsolutePath().resolve("bin")))) {
                throw new BenchException("%s has no bin/mpicc and bin/mpirun of Open MPI or MPICH".formatted(prefix));
            }
        }
        for (String folder : System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1)) {
            found.addAll(in(Path.of(folder).toAbsolutePath()));
        }
        Map<String, Mpi> byName = new LinkedHashMap<>();
        found.forEach(mpi -> byName.putIfAbsent(mpi.toString(), mpi));
        return List.copyOf(byName.values());
    }

    private static List<Mpi> in(Path bin) throws IOException, InterruptedException {
        List<Mpi> found = new ArrayList<>();
        for (String suffix : SUFFIXES) {
            Path mpirun = bin.resolve("mpirun" + suffix);
            if (Files.isExecutable(mpirun) && Files.isExecutable(bin.resolve("mpicc" + suffix))) {
                Matcher version =
                        VERSION.matcher(Command.of(mpirun, "--version").run(LIMIT));
                if (version.find()) {
                    found.add(new Mpi(bin, suffix, !version.group(1).equals("HYDRA"), version.group(2)));
                }
            }
        }
        return found;
    }

    /** Builds the twin, and returns a side for each way to run it. */
    List<Side> sides(Selection selection, Path sources, Path output) throws IOException, InterruptedException {
        Path twin = output.resolve("twin-" + toString().replace(' ', '-'));
        try (Stream<Path> files = Files.list(sources)) {
            Command.of(bin.resolve("mpicc" + suffix), "-O3", "-march=native", "-pthread", "-w")
                    .add(files.filter(file -> file.toString().endsWith(".c")).toList())
                    .add("-o", twin.toString(), "-Wl,-rpath," + bin.resolveSibling("lib"))
                    .set("OMPI_CC", "cc")
                    .set("MPICH_CC", "cc")
                    .run(LIMIT);
        }
        List<Job> jobs = selection.jobs(
                c -> c.kind() == Case.Kind.STEADY
                        || c.kind() == Case.Kind.THREADED
                        || c.name().equals("startup"),
                List.of(Memory.NATIVE));
        boolean hasUcx = isOpenMpi
                && !selection.isTcp()
                && Command.of(bin.resolve("ompi_info")).run(LIMIT).contains("MCA pml: ucx");
        return (hasUcx ? Stream.of(false, true) : Stream.of(false))
                .map(ucx -> new Side(
                        this + (ucx ? " UCX" : ""),
                        false,
                        jobs,
                        job -> launcher(selection, job, ucx).add(twin.toString())))
                .toList();
    }

    /** Whether a waiting rank can give up its CPU. MPICH 5 does so after every poll, and cannot be told not to. */
    boolean yields() {
        return isOpenMpi || !version.matches("[1-4]\\..*");
    }

    /**
     * Ranks on shared memory or on TCP over the loopback interface, and on nothing else. Open MPI binds and yields as it
     * does by default in the fresh cases, and at its best in the others.
     */
    Command launcher(Selection selection, Job job, boolean ucx) {
        boolean threaded = job.kind() == Case.Kind.THREADED;
        // Threads get all the CPUs of their rank's share, as they do under gatun run.
        boolean unbound = threaded && Runtime.getRuntime().availableProcessors() > selection.ranks;
        Command mpirun = Command.of(bin.resolve("mpirun" + suffix), "-n", Integer.toString(selection.ranks))
                .set("UCX_TLS", "self,sm");
        if (!isOpenMpi) {
            return mpirun.add("-hosts", "127.0.0.1", "-iface", "lo", "-bind-to", unbound ? "none" : "core")
                    .set("FI_PROVIDER", "tcp")
                    .set("FI_TCP_IFACE", "lo")
                    .set("MPIR_CVAR_POLLS_BEFORE_YIELD", threaded ? "1" : "1000");
        }
        String sharedMemory = version.startsWith("4.") ? "self,vader" : "self,sm";
        String windowsOnTcp = version.startsWith("4.") ? "pt2pt" : "rdma";
        Command placed = job.kind().isFresh()
                ? mpirun.add("--oversubscribe")
                : mpirun.add("--map-by", "core:OVERSUBSCRIBE", "--bind-to", unbound ? "none" : "core:overload-allowed")
                        .set("OMPI_MCA_mpi_yield_when_idle", threaded || selection.isCrowded() ? "1" : "0");
        // Version 5's launcher refuses loopback if the host has another interface, and listens on all of them anyway.
        // It uses them only to reach other hosts, which it has none of once it ignores a scheduler's allocation.
        return placed.add("--allow-run-as-root")
                .set("OMPI_MCA_pml", ucx ? "ucx" : "ob1")
                .set("OMPI_MCA_pml_ucx_tls", "any")
                .set("OMPI_MCA_pml_ucx_devices", "any")
                .set("OMPI_MCA_btl", selection.isTcp() ? "self,tcp" : sharedMemory)
                .set("OMPI_MCA_osc", selection.isTcp() ? windowsOnTcp : ucx ? "^monitoring" : "^ucx")
                .set("TWIN_TRANSPORT", selection.isTcp() ? "tcp" : "shm")
                .set("OMPI_MCA_btl_tcp_if_include", "lo")
                .set("OMPI_MCA_oob_tcp_if_include", "lo")
                .set("PRTE_MCA_ras", "^slurm,pbs,lsf,gridengine");
    }

    /** The folders that hold the native half of Open MPI's Java bindings; empty if it was built without them. */
    String libraryPath() {
        try (Stream<Path> libraries = Files.find(
                bin.resolveSibling("lib"), 2, (file, _) -> file.endsWith(System.mapLibraryName("mpi_java")))) {
            return libraries
                    .map(file -> String.valueOf(file.getParent()))
                    .collect(Collectors.joining(File.pathSeparator));
        } catch (IOException e) {
            throw new BenchException("cannot search the libraries of %s: %s".formatted(this, e), e);
        }
    }

    @Override
    public String toString() {
        return (isOpenMpi ? "Open MPI " : "MPICH ") + version;
    }
}
