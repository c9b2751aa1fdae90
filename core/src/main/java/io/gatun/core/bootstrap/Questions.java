package io.gatun.core.bootstrap;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A rank's connection on which its launcher asks what it is doing, and says who has died. Any thread may close it. */
public final class Questions implements AutoCloseable {
    private final int rank;
    private final LocalSocket launcher;
    private final Suspicions suspicions;
    private boolean announced;
    private @Nullable Note inHand;

    Questions(int rank, LocalSocket launcher, Suspicions suspicions) {
        this.suspicions = suspicions;
        this.rank = rank;
        this.launcher = launcher;
    }

    /** Returns when this is closed, or the launcher is gone. After a shortage, a new call goes on where it stopped. */
    public void answerAll(UnaryOperator<Note> answers) {
        try {
            if (!announced) {
                launcher.wire().send(new Note(Note.Kind.WATCH, rank));
                announced = true;
            }
            while (true) {
                inHand = inHand != null ? inHand : launcher.wire().receive();
                if (inHand.kind() == Note.Kind.DIED) {
                    suspicions.suspect(inHand.rank());
                } else {
                    launcher.wire().send(answers.apply(inHand));
                }
                inHand = null;
            }
        } catch (IOException ended) {
            launcher.close();
        }
    }

    @Override
    public void close() {
        launcher.shutdown();
    }
}
