package io.gatun.core.launch;

/** Starts threads that never keep a JVM alive. They block in native calls, so they are platform threads. */
public final class Daemons {
    private Daemons() {}

    public static Thread start(String name, Runnable task) {
        return Thread.ofPlatform().daemon().name(name).start(task);
    }
}
