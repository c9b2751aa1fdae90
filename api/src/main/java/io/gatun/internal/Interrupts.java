package io.gatun.internal;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Request;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/** Waits as MPI does: an interrupt does not end the call, and is still pending after it. Any thread may call. */
public final class Interrupts {
    private Interrupts() {}

    public static void await(Request request) {
        try {
            request.await();
        } catch (GatunException e) {
            resume(e, request::awaitStatus);
        }
    }

    /** For hot paths, which call the channel themselves. Receives again if an interrupt caused {@code failure}, and otherwise throws it. */
    public static void resumeReceive(
            GatunException failure,
            Channel channel,
            MemorySegment data,
            long offset,
            long count,
            Datatype type,
            int from,
            int tag,
            Status status) {
        resume(failure, () -> channel.receive(data, offset, count, type, from, tag, status));
    }

    public static Status probe(Channel channel, int from, int tag) {
        try {
            return channel.probe(from, tag);
        } catch (GatunException e) {
            return resume(e, () -> channel.probe(from, tag));
        }
    }

    public static <T> T ignoredBy(Supplier<T> wait) {
        try {
            return wait.get();
        } catch (GatunException e) {
            return resume(e, wait);
        }
    }

    /** Waits again if an interrupt caused {@code failure}, and otherwise throws it. */
    public static <T> T resume(GatunException failure, Supplier<T> wait) {
        boolean interrupted = false;
        try {
            GatunException last = failure;
            while (last.kind() == Kind.INTERRUPTED && Thread.interrupted()) {
                interrupted = true;
                try {
                    return wait.get();
                } catch (GatunException e) {
                    last = e;
                }
            }
            throw last;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
