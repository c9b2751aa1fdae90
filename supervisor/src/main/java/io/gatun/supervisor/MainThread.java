package io.gatun.supervisor;

import io.gatun.core.bootstrap.MainFailure;
import java.util.Objects;

/**
 * Runs a program's main method. It is loaded as a hidden class, whose frames stack traces leave out: programs find their
 * main class at the bottom of the stack, and it must be theirs.
 */
final class MainThread extends Thread {
    static {
        new MainThread().start();
    }

    private MainThread() {
        super("main");
    }

    @Override
    public void run() {
        try {
            Objects.requireNonNull(RankMain.main).invokeExact(RankMain.arguments);
        } catch (Throwable thrown) {
            MainFailure.fail(thrown);
        }
    }
}
