package io.gatun.core.engine.message;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.ProcessId;
import io.gatun.core.engine.util.Chain;
import io.gatun.core.engine.util.Failures;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** An engine's contexts by id. Owner only. */
public final class Contexts implements AutoCloseable {
    /** For at least so many later retirements a context is known to be closed, and not one that is yet to open. */
    private static final int GENERATION = 1 << 16;

    private final Long2ObjectHashMap<Context> byId = new Long2ObjectHashMap<>();
    /** Closed, and with nothing pending any more. */
    private final Chain<Context> retiring = new Chain<>();

    // The ids of retired contexts, in two generations. What still comes for them is turned away.
    private @Nullable LongHashSet retired;
    private @Nullable LongHashSet retiredEarlier;

    private @Nullable Context recent;
    private @Nullable GatunException refusal;

    public Context get(long id) {
        Context context = recent;
        return context != null && context.id == id ? context : lookUp(id);
    }

    private Context lookUp(long id) {
        Context context = byId.get(id);
        if (context == null) {
            context = new Context(id);
            context.refusal = refusal;
            if ((retired != null && retired.contains(id)) || (retiredEarlier != null && retiredEarlier.contains(id))) {
                context.opened = true;
                context.refusal = new GatunException(Kind.STATE, "the communicator is closed");
            } else {
                byId.put(id, context);
            }
        }
        recent = context;
        return context;
    }

    /** Forgets a context as soon as nothing is pending on it. */
    void retire(Context context) {
        context.closing = true;
        noteEnded(context);
        retireIdle();
    }

    /** An operation on the context has ended. */
    public void noteEnded(Context context) {
        if (context.closing && context.isIdle()) {
            retiring.add(context.retiring);
        }
    }

    boolean hasIdle() {
        return !retiring.isEmpty();
    }

    void retireIdle() {
        for (Context context = retiring.removeFirst(); context != null; context = retiring.removeFirst()) {
            if (context.isIdle()) {
                context.closing = false;
                byId.remove(context.id);
                recent = null;
                remember(context.id);
                context.retire();
            }
        }
    }

    private void remember(long id) {
        if (retired == null || retired.size() == GENERATION) {
            retiredEarlier = retired;
            retired = new LongHashSet();
        }
        retired.add(id);
    }

    public List<Context> all() {
        return new ArrayList<>(byId.values());
    }

    /** Whether the channel of any of them has the process. */
    public boolean include(ProcessId process) {
        return all().stream().anyMatch(context -> context.includes(process));
    }

    void failReceivesFrom(Peer peer, GatunException reason) {
        for (Context context : all()) {
            context.failReceives(receive -> receive.waitsFor(peer), reason);
        }
    }

    /** Fails the tasks of every channel that has the peer, and tells its wildcard receives. */
    void failAllThatInclude(Peer peer, GatunException reason) {
        for (Context context : all()) {
            if (context.includes(peer.id)) {
                context.failTasks(reason);
            }
            context.matcher.receives().forEach(receive -> receive.onDeath(peer, reason));
        }
    }

    void failAll(GatunException reason) {
        refusal = reason;
        for (Context context : all()) {
            context.refuse(reason);
            // On a context that was revoked before, they may be quiescing.
            context.failTasks(reason);
        }
    }

    public void throwIfAllFailed() {
        if (refusal != null) {
            throw Failures.here(refusal);
        }
    }

    @Override
    public void close() {
        for (Context context : all()) {
            context.retire();
            if (context.retirement != null) {
                context.retirement.clean();
            }
        }
        byId.clear();

        recent = null;
    }
}
