package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.GatunException;
import io.gatun.core.Settings;
import io.gatun.core.processes.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** A job whose ranks are processes that a test starts, stops and kills one by one, and talks to in lines. */
final class ProcessJob implements AutoCloseable {
    /** What a rank runs. It reports with {@code IO.println}, and a GatunException's message is its last line. */
    interface Scenario {
        void run(Gatun job, Cues cues) throws Exception;
    }

    /** Lines from the test. */
    interface Cues {
        void await() throws InterruptedException;
    }

    private static final String ENDED = "(the process has ended)";

    private final Path folder;
    private final int size;
    private final List<String> jvmOptions;
    private final List<Process> processes = new ArrayList<>();
    private final List<BlockingQueue<String>> lines = new ArrayList<>();

    ProcessJob(Path folder, int size) throws IOException {
        this(folder, size, List.of());
    }

    ProcessJob(Path folder, int size, List<String> jvmOptions) throws IOException {
        this.jvmOptions = jvmOptions;
        this.folder = folder;
        this.size = size;
        Files.writeString(folder.resolve("secret"), UUID.randomUUID().toString());
    }

    /** In a process that a test has started, which ends with the test. */
    static BlockingQueue<String> linesFromTest() {
        BlockingQueue<String> cues = new LinkedBlockingQueue<>();
        Thread.ofPlatform().daemon().start(() -> {
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                cues.add(line);
            }
            Runtime.getRuntime().halt(1); // The test is gone.
        });
        return cues;
    }

    public static void main(String[] args) throws Exception {
        BlockingQueue<String> cues = linesFromTest();
        Scenario scenario = Class.forName(args[0])
                .asSubclass(Scenario.class)
                .getDeclaredConstructor()
                .newInstance();
        FolderBootstrap bootstrap =
                new FolderBootstrap(Path.of(args[1]), Integer.parseInt(args[2]), Integer.parseInt(args[3]));
        try (Gatun job = new Gatun(bootstrap, new Settings(Map.of(), Map.of()))) {
            scenario.run(job, cues::take);
        } catch (GatunException e) {
            IO.println(e.getMessage());
        }
    }

    void startAll(Class<? extends Scenario> scenario, Map<String, String> settings) throws IOException {
        while (processes.size() < size) {
            startNext(List.of(), scenario, settings);
        }
    }

    /** The wrapper must replace itself with its arguments, as {@code ip netns exec} does. */
    void startNext(List<String> wrapper, Class<? extends Scenario> scenario, Map<String, String> settings)
            throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(java());
        command.addAll(jvmOptions);
        settings.forEach((name, value) -> command.add("-Dgatun." + name + "=" + value));
        command.addAll(List.of(
                ProcessJob.class.getName(), scenario.getName(), folder.toString(), "" + processes.size(), "" + size));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        BlockingQueue<String> output = new LinkedBlockingQueue<>();
        processes.add(process);
        lines.add(output);
        readLines(process, output::add);
    }

    /** The command for a JVM that starts quickly, with the tests' classes. */
    static List<String> java(String... arguments) {
        List<String> command = new ArrayList<>(Command.JAVA);
        command.addAll(List.of(arguments));
        return command;
    }

    static void readLines(Process process, Consumer<String> output) {
        Thread.ofPlatform().daemon().start(() -> {
            try {
                process.inputReader().lines().forEach(output);
            } catch (UncheckedIOException killed) {
                output.accept(killed.toString());
            }
            output.accept(ENDED);
        });
    }

    String nextLine(int rank) throws InterruptedException {
        return lines.get(rank).take();
    }

    void expect(int rank, String line) throws InterruptedException {
        assertThat(nextLine(rank))
                .as(() -> "rank " + rank + ", which went on with " + lines.get(rank))
                .isEqualTo(line);
    }

    void expectAll(String line) throws InterruptedException {
        for (int rank = 0; rank < size; rank++) {
            expect(rank, line);
        }
    }

    void expectExit(int rank) throws InterruptedException {
        expect(rank, ENDED);
        assertThat(processes.get(rank).waitFor()).isZero();
    }

    Duration cpuTime(int rank) {
        return processes.get(rank).info().totalCpuDuration().orElseThrow();
    }

    boolean isQuiet(int rank) {
        return lines.get(rank).isEmpty();
    }

    void cue(int rank) throws IOException {
        processes.get(rank).outputWriter().append('\n').flush();
    }

    void signal(int rank, String name) throws IOException, InterruptedException {
        String kill = "kill -" + name + " " + processes.get(rank).pid();
        assertThat(new ProcessBuilder("sh", "-c", kill).start().waitFor()).isZero();
    }

    void kill(int rank) {
        processes.get(rank).destroyForcibly();
    }

    @Override
    public void close() {
        processes.forEach(Process::destroyForcibly);
        processes.forEach(process -> process.onExit().join());
    }
}
