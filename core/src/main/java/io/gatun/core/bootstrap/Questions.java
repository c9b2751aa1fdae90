package io.gatun.core.bootstrap;

import java.io.IOException;
import java.util.function.UnaryOperator;

/** A rank's connection on which its launcher asks what it is doing, and says who has died. Any thread may close it. */
public final class Questions implements AutoCloseable {
    private final int rank;
    private final LocalSocket launcher;
    private final Suspicions suspicions;

    Questions(int rank, LocalSocket launcher, Suspicions suspicions) {
        this.suspicions = suspicions;
        this.rank = rank;
        this.launcher = launcher;
    }

    /** Returns when this is closed, or the launcher is gone. */
    public void answerAll(UnaryOperator<Note> answers) {
        try (launcher) {
            launcher.wire().send(new Note(Note.Kind.WATCH, rank));
            while (true) {
                Note note = launcher.wire().receive();
                if (note.kind() == Note.Kind.DIED) {
                    suspicions.suspect(note.rank());
                } else {
                    launcher.wire().send(answers.apply(note));
                }
            }
        } catch (IOException ended) {
            // That is the only way out.
        }
    }

    @Override
    public void close() {
        launcher.shutdown();
    }
}
