package io.gatun;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs jobs of {@link ChaosRank}s and kills their processes, with SIGKILL, at moments that a seed draws. Survivors must go
 * on with exactly the ranks that are left, name the first casualty, and hold nothing afterwards. They then join the next
 * job, so that a kill costs one start of a JVM.
 */
final class ChaosRun implements AutoCloseable {
    private static final Pattern FIRST_CASUALTY =
            Pattern.compile("first to die was rank (\\d+)|rank (\\d+) died(?!.*first)");
    private static final int PATIENCE_SECONDS = 100;

    private record Line(String text, long nanos) {}

    private record Child(Process process, BlockingQueue<Line> lines) {
        void tell(String order) throws IOException {
            process.outputWriter().append(order).append('\n').flush();
        }
    }

    private final Path folder;
    private final SplittableRandom random;
    private final List<Child> children = new ArrayList<>();
    private final SortedMap<Integer, Child> ranks = new TreeMap<>();
    private final List<String> story = new ArrayList<>();
    private final List<Integer> firstVictims = new ArrayList<>();
    private final List<Long> delays = new ArrayList<>();
    private long killedAt;
    private int kills;
    private int killsInStartUp;
    private int named;

    /** The processes run in {@code folder}, which is their temporary one too. */
    ChaosRun(Path folder, long seed) {
        this.folder = folder;
        random = new SplittableRandom(seed);
    }

    int kills() {
        return kills;
    }

    /** Kills up to {@code most} ranks of a running job, some of them while the others recover from the last. */
    void killAtWork(String transport, int size, int most) throws IOException, InterruptedException {
        start(transport, size, PATIENCE_SECONDS);
        awaitRecovery();
        int end = kills + Math.min(most, size - 1);
        while (kills < end) {
            boolean first = firstVictims.isEmpty();
            MICROSECONDS.sleep(random.nextInt(60_000));
            do {
                kill(first);
            } while (kills < end && random.nextInt(3) == 0 && pauseBriefly());
            awaitRecovery();
        }
        for (String last : stop()) {
            assertThat(last).as(this::tellStory).isEqualTo(ChaosRank.LEFT + ranks.keySet());
        }
    }

    private boolean pauseBriefly() throws InterruptedException {
        MICROSECONDS.sleep(random.nextInt(20_000));
        return true;
    }

    /** Kills a rank while the job starts or first connects. The others either cannot join, or go on without it. */
    void killInStartUp(String transport, int size) throws IOException, InterruptedException {
        start(transport, size, 1);
        MICROSECONDS.sleep((long) (1000 * Math.pow(1000, random.nextDouble())));
        kill(true);
        killsInStartUp++;
        // A rank that cannot join is a casualty too, so any may be the first.
        firstVictims.addAll(ranks.keySet());
        killedAt = 0;
        List<String> lasts = stop();
        lasts.removeIf(last -> last.startsWith(ChaosRank.NOT_JOINED));
        assertThat(lasts.stream().distinct()).as(this::tellStory).hasSizeLessThan(2);
    }

    private void start(String transport, int size, int seconds) throws IOException, InterruptedException {
        story.clear();
        firstVictims.clear();
        int veterans = children.size();
        while (children.size() < size) {
            children.add(launch());
        }
        for (Child recruit : children.subList(veterans, children.size())) {
            assertThat(next(recruit).text()).isEqualTo(ChaosRank.READY);
        }
        Collections.shuffle(children, random);
        String job = "%d 127.0.0.1:%d %s %d %d".formatted(size, freePort(), transport, random.nextLong(), seconds);
        story.add("job " + job);
        ranks.clear();
        for (int rank = 0; rank < size; rank++) {
            ranks.put(rank, children.get(rank));
            children.get(rank).tell(rank + " " + job);
        }
    }

    private Child launch() throws IOException {
        List<String> command =
                ProcessJob.java("-Djava.io.tmpdir=" + folder, "-XX:-UsePerfData", ChaosRank.class.getName());
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        BlockingQueue<Line> lines = new LinkedBlockingQueue<>();
        ProcessJob.readLines(process, text -> lines.add(new Line(text, System.nanoTime())));
        return new Child(process, lines);
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private void kill(boolean first) {
        int rank = List.copyOf(ranks.keySet()).get(random.nextInt(ranks.size()));
        Child victim = ranks.remove(rank);
        assertThat(victim.process().isAlive())
                .as(() -> tellStory() + victim.lines())
                .isTrue();
        killedAt = killedAt == 0 ? System.nanoTime() : killedAt;
        victim.process().destroyForcibly().onExit().join();
        children.remove(victim);
        story.add("killed rank " + rank);
        kills++;
        if (first) {
            firstVictims.add(rank);
        }
    }

    private void awaitRecovery() throws InterruptedException {
        for (Child survivor : ranks.values()) {
            await(survivor, "with " + ranks.keySet());
        }
        killedAt = 0;
    }

    /** Returns what each rank said last. */
    private List<String> stop() throws IOException, InterruptedException {
        for (Child survivor : ranks.values()) {
            survivor.tell(ChaosRank.STOP);
        }
        List<String> lasts = new ArrayList<>();
        for (Child survivor : ranks.values()) {
            lasts.add(await(survivor, ChaosRank.READY));
        }
        return lasts;
    }

    /** Checks the lines up to the wanted one, and returns the one before it. */
    private String await(Child child, String wanted) throws InterruptedException {
        String previous = "";
        boolean heard = false;
        for (Line line = next(child); !line.text().equals(wanted); line = next(child)) {
            previous = line.text();
            assertThat(previous).as(() -> tellStory() + child.lines()).matches("(with|heard|left|not joined:) .*");
            Matcher casualty = FIRST_CASUALTY.matcher(previous);
            if (casualty.find()) {
                assertThat(Integer.valueOf(casualty.group(casualty.group(1) != null ? 1 : 2)))
                        .as(this::tellStory)
                        .isIn(firstVictims);
                named++;
            } else if (previous.startsWith("heard") && killedAt != 0) {
                // Only a rank that calls on the dead before the news has come can fail to know.
                assertThat(previous).as(this::tellStory).containsPattern("cannot be reached|revoked");
            }
            if (previous.startsWith("heard") && killedAt != 0 && !heard) {
                delays.add(line.nanos() - killedAt);
                heard = true;
            }
        }
        return previous;
    }

    private Line next(Child child) throws InterruptedException {
        Line line = child.lines().poll(PATIENCE_SECONDS, SECONDS);
        if (line == null) {
            throw new AssertionError("process " + child.process().pid() + " hangs: " + tellStory() + stacks());
        }
        story.add("process " + child.process().pid() + ": " + line.text());
        return line;
    }

    /** What each process has yet to say, and then where its main thread is. */
    private String stacks() throws InterruptedException {
        children.forEach(child -> child.process().toHandle().destroy());
        StringBuilder stacks = new StringBuilder();
        for (Child child : children) {
            child.process().waitFor(PATIENCE_SECONDS, SECONDS);
            stacks.append("\nprocess ").append(child.process().pid());
            child.lines().forEach(line -> stacks.append("\n  ").append(line.text()));
        }
        return stacks.toString();
    }

    private String tellStory() {
        return String.join("\n", story).replace("%", "%%");
    }

    @Override
    public String toString() {
        List<Long> millis = delays.stream().map(NANOSECONDS::toMillis).sorted().toList();
        return "%d kills, %d of them in start-up; %d exceptions named the first casualty; %d came a median of %d ms, and at most %d ms, after the kill"
                .formatted(
                        kills,
                        killsInStartUp,
                        named,
                        millis.size(),
                        millis.isEmpty() ? 0 : millis.get(millis.size() / 2),
                        millis.isEmpty() ? 0 : millis.getLast());
    }

    @Override
    public void close() {
        children.forEach(child -> child.process().destroyForcibly().onExit().join());
    }
}
