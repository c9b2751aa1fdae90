package io.gatun.core.support;

/** A daemon thread of Gatun's own. Its calls and waits are not the program's, so hang reports leave them out. */
public final class LibraryThread extends Thread {
    public LibraryThread(String name, Runnable task) {
        super(task, name);
        setDaemon(true);
    }
}
