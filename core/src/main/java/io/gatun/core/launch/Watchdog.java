package io.gatun.core.launch;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Signals ranks together with all that they started, and kills them if this JVM dies, even by SIGKILL. Each rank leads a
 * process group. A shell in a session of its own holds their list, and acts when its pipe from this JVM closes. Any thread
 * may call.
 */
final class Watchdog {
    private static final String SCRIPT = """
            while read -r signal targets; do
              if [ "$signal" = WATCH ]; then watched=$targets; else kill -s "$signal" -- $targets; fi
            done
            kill -s KILL -- $watched""";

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
        signalAll("WATCH");
    }

    /** Kills what a rank that has ended left running, and forgets its number, which the system may now reuse. */
    synchronized void release(Process rank) {
        leaders.remove(rank.pid());
        tell("KILL -" + rank.pid());
        signalAll("WATCH");
    }

    synchronized void signalAll(String signal) {
        StringBuilder line = new StringBuilder(signal);
        for (long leader : leaders) {
            line.append(" -").append(leader);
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

    void close() throws InterruptedException {
        try {
            shell.getOutputStream().close();
        } catch (IOException someoneKilledTheShell) {
            // Then it needs no telling.
        }
        shell.waitFor();
    }
}
