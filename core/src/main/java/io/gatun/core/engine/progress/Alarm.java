package io.gatun.core.engine.progress;

import io.gatun.bindings.linux.Descriptors;
import io.gatun.bindings.linux.EventFd;
import io.gatun.bindings.linux.Poll;
import io.gatun.core.transport.Transport;
import java.util.Arrays;

/** The service thread's sleep in the kernel, which any thread can cut short. */
final class Alarm implements AutoCloseable {
    private final int bell = EventFd.create();
    private final Poll bellOnly = new Poll(bell);
    private Poll everything = bellOnly;
    private int transportsWatched;
    private boolean rung;
    private boolean closed;

    synchronized void ring() {
        if (!closed) {
            EventFd.signal(bell);
        }
    }

    /** Takes a list that only ever grows. */
    void watch(Transport[] transports) {
        if (transports.length != transportsWatched) {
            transportsWatched = transports.length;
            int[] descriptors = Arrays.copyOf(new int[] {bell}, transports.length + 1);
            for (int i = 0; i < transports.length; i++) {
                descriptors[i + 1] = transports[i].descriptor();
            }
            everything = new Poll(descriptors);
        }
    }

    /** Returns whether a transport's descriptor ended the sleep. */
    boolean await(boolean onTransports, int millis) {
        Poll poll = onTransports ? everything : bellOnly;
        int ready = poll.await(millis);
        rung = ready > 0 && poll.isReady(0);
        if (rung) {
            EventFd.drain(bell);
        }
        return ready > (rung ? 1 : 0);
    }

    boolean wasRung() {
        return rung;
    }

    @Override
    public synchronized void close() {
        closed = true;
        Descriptors.close(bell);
    }
}
