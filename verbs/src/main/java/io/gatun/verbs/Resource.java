package io.gatun.verbs;

import io.gatun.bindings.linux.ErrnoException;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Something that the RDMA libraries hold until it is closed. Closing it first closes whatever was made from it or uses
 * it, so every order of closing is safe. Any thread may use or close it; use after closing throws.
 */
public abstract sealed class Resource implements AutoCloseable
        permits Rdma,
                ProtectionDomain,
                MemoryRegion,
                CompletionChannel,
                CompletionQueue,
                WorkQueue,
                EventChannel,
                Endpoint {
    private static final int IDLE = 0;
    private static final int BUSY = 1;
    private static final int CLOSED = 2;
    private static final VarHandle STATE = ConstantBootstraps.fieldVarHandle(
            MethodHandles.lookup(), "state", VarHandle.class, Resource.class, int.class);

    final Rdma rdma;

    private final String place;
    private final List<Resource> supports = new ArrayList<>();
    private final SequencedSet<Resource> dependents = new LinkedHashSet<>();
    private volatile int state;

    /** Only an {@link Rdma} itself has no owner. */
    Resource(@Nullable Rdma owner, String place) {
        rdma = owner != null ? owner : (Rdma) this;
        this.place = place;
    }

    public final boolean isOpen() {
        return state != CLOSED;
    }

    /** Closes the resources that depend on this one, newest first, and then this one. Closing again does nothing. */
    @Override
    public final void close() {
        synchronized (rdma.lock) {
            if (!isOpen()) {
                return;
            }
            enter();
            state = CLOSED;
            try {
                CloseHelper.closeAll(new ArrayList<>(dependents.reversed()));
            } finally {
                supports.forEach(support -> support.dependents.remove(this));
                destroyOrThrow();
            }
        }
    }

    /** Device, port and peer, as far as they are known. */
    String where() {
        return place;
    }

    /** Releases the native object. Nothing depends on it or is using it. */
    abstract void destroy();

    final void dependOn(@Nullable Resource... resources) {
        for (Resource support : resources) {
            if (support != null) {
                supports.add(support);
                support.dependents.add(this);
            }
        }
    }

    /** Waits for the posts that are under way on the queues that depend on this resource. */
    final void awaitPosts() {
        for (Resource dependent : dependents) {
            while (dependent.state == BUSY) {
                Thread.yield();
            }
        }
    }

    /** Makes library calls while nothing can be closed. */
    final <T extends @Nullable Object> T call(Supplier<T> calls) {
        return call(this::where, calls);
    }

    final <T extends @Nullable Object> T call(Supplier<String> where, Supplier<T> calls) {
        synchronized (rdma.lock) {
            checkOpen();
            try {
                return calls.get();
            } catch (ErrnoException e) {
                throw new VerbsException(e, where.get());
            }
        }
    }

    final void run(Runnable calls) {
        call(() -> {
            calls.run();
            return this;
        });
    }

    /** Keeps other posts, polls and {@link #close()} out until {@link #exit()}, at half the cost of a monitor. */
    final void enter() {
        while (!STATE.compareAndSet(this, IDLE, BUSY)) {
            checkOpen();
            Thread.yield();
        }
    }

    final void exit() {
        STATE.setRelease(this, IDLE);
    }

    final void checkOpen() {
        if (!isOpen()) {
            throw new GatunException(Kind.STATE, this + " is closed");
        }
    }

    /** Checks a resource that a call on {@code device} is about to use. */
    final void checkUsableOn(Device own, Device device) {
        checkOpen();
        if (!own.equals(device)) {
            throw new GatunException(
                    Kind.ARGUMENT, "%s was not made from the device %s of this Rdma".formatted(this, device.name()));
        }
    }

    @Override
    public String toString() {
        return getClass().getSimpleName() + " (" + where() + ")";
    }

    private void destroyOrThrow() {
        try {
            destroy();
        } catch (ErrnoException e) {
            throw new VerbsException(e, where());
        }
    }
}
