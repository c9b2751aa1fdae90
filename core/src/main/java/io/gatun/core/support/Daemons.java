package io.gatun.core.support;

/** Starts threads that never keep a JVM alive. They block in native calls, so they are platform threads. */
public final class Daemons {
    private Daemons() {}

    public static Thread start(String name, Runnable task) {
        Thread thread = new LibraryThread(name, task);
        thread.start();
        return thread;
    }

    /** An interrupt does not end the wait, and is still pending after it. */
    public static void awaitEnd(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
