package io.gatun.supervisor;

import java.lang.invoke.MethodHandle;
import java.util.function.Consumer;

/**
 * Runs a program's main method. It is loaded as a hidden class, whose frames stack traces leave out: programs find their
 * main class at the bottom of the stack, and it must be theirs.
 */
final class MainThread extends Thread {
    private final MethodHandle main;
    private final Consumer<Throwable> onFailure;

    MainThread(MethodHandle main, Consumer<Throwable> onFailure) {
        super("main");
        this.main = main;
        this.onFailure = onFailure;
    }

    @Override
    public void run() {
        try {
            main.invokeExact();
        } catch (Throwable thrown) {
            onFailure.accept(thrown);
        }
    }
}
