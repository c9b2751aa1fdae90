package io.gatun.launcher;

import io.gatun.core.control.Note;
import io.gatun.core.support.Daemons;
import io.gatun.supervisor.LinePrinter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;

/** The launcher's standard output and standard error, which the ranks' lines share with its own. Any thread may call. */
final class JobOutput {
    private static final long PROMPT_POLL_MILLIS = 50;

    private final LinePrinter out;
    private final LinePrinter err;

    JobOutput(Section options) throws IOException {
        Function<Note, String> tags = piece -> tag(options, piece);
        String destination = destination(1);
        out = new LinePrinter(new FileOutputStream(FileDescriptor.out), tags);
        // After 2>&1 one printer must see both streams, or their lines could mix.
        err = destination.equals(destination(2))
                ? out
                : new LinePrinter(new FileOutputStream(FileDescriptor.err), tags);
        if (destination.startsWith("/dev/pts/") || destination.startsWith("/dev/tty")) {
            Daemons.start("gatun-prompts", this::showPrompts);
        }
    }

    private static String destination(int descriptor) throws IOException {
        return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
    }

    private static String tag(Section options, Note piece) {
        if (options.has(RunOption.TAG_OUTPUT)) {
            return "[1," + piece.rank() + (piece.kind() == Note.Kind.OUTPUT ? "]<stdout>:" : "]<stderr>:");
        }
        return options.has(RunOption.PREPEND_RANK) ? "[" + piece.rank() + "] " : "";
    }

    void print(Note piece) throws IOException {
        (piece.kind() == Note.Kind.OUTPUT ? out : err).print(piece);
    }

    void flush() throws IOException {
        out.flush();
        err.flush();
    }

    /** Prints a line of the launcher's own on standard error. */
    void say(String message) throws IOException {
        err.println("gatun: " + message);
    }

    private void showPrompts() {
        try {
            while (true) {
                Thread.sleep(PROMPT_POLL_MILLIS);
                out.showPrompts();
                err.showPrompts();
            }
        } catch (IOException | InterruptedException terminalGone) {
            // The next line that a rank prints ends the job.
        }
    }
}
