package io.gatun.supervisor;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.Set;
import org.agrona.CloseHelper;

/**
 * Signals ranks together with all that they started, and kills them if this JVM dies, even by SIGKILL. Each rank leads a
 * process group, or is about to. A shell in a session of its own holds their list, and acts when its pipe from this JVM closes. Any thread
 * may call.
 */
final class Watchdog {
    private static final String SCRIPT = """
            signal_all() {
              for leader in $watched; do kill -s "$1" -- "-$leader" || kill -s "$1" "$leader"; done
            }
            while read -r order targets; do
              case $order in
                WATCH) watched=$targets ;;
                CLEAR) kill -s KILL -- "-$targets" ;;
                *) signal_all "$order" ;;
              esac
            done
            signal_all KILL""";

    private final Process shell;
    private final Set<Long> leaders = new LinkedHashSet<>();

    Watchdog() throws IOException {
        shell = new ProcessBuilder("setsid", "/bin/sh", "-c", SCRIPT, "gatun-watchdog")
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
    }

    synchronized void watch(Process rank) {
        leaders.add(rank.pid());
        tellLeaders();
    }

    /** Kills what a rank that has ended left running, and forgets its number, which the system may now reuse. */
    synchronized void release(Process rank) {
        leaders.remove(rank.pid());
        tellLeaders();
        tell("CLEAR " + rank.pid());
    }

    synchronized void signalAll(String signal) {
        tell(signal);
    }

    private void tellLeaders() {
        StringBuilder line = new StringBuilder("WATCH");
        for (long leader : leaders) {
            line.append(' ').append(leader);
        }
        tell(line.toString());
    }

    private void tell(String line) {
        try {
            OutputStream pipe = shell.getOutputStream();
            pipe.write((line + "\n").getBytes(StandardCharsets.US_ASCII));
            pipe.flush();
        } catch (IOException someoneKilledTheShell) {
            // The node still kills each rank's own process.
        }
    }

    /** Kills all that is still watched. */
    void close() {
        CloseHelper.quietClose(shell.getOutputStream());
    }

    void awaitEnd() throws InterruptedException {
        shell.waitFor();
    }
}
