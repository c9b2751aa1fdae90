package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** An engine's contexts by id. Owner only. */
final class Contexts implements AutoCloseable {
    private final Long2ObjectHashMap<Context> byId = new Long2ObjectHashMap<>();
    private final List<Context> closing = new ArrayList<>();

    /** Revoked and retired. What still comes for them is turned away, or it would wait for a receive for ever. */
    private @Nullable LongHashSet buried;

    private @Nullable Context recent;
    private @Nullable GatunException refusal;

    Context get(long id) {
        Context context = recent;
        return context != null && context.id == id ? context : lookUp(id);
    }

    private Context lookUp(long id) {
        Context context = byId.get(id);
        if (context == null) {
            context = new Context(id);
            context.refusal = refusal;
            if (buried != null && buried.contains(id)) {
                context.refusal = new GatunException(Kind.REVOKED, "the communicator has been revoked and closed");
            } else {
                byId.put(id, context);
            }
        }
        recent = context;
        return context;
    }

    /** Forgets a context as soon as nothing is pending on it. */
    void retire(Context context) {
        closing.add(context);
        retireIdle();
    }

    void retireIdle() {
        for (int i = closing.size() - 1; i >= 0; i--) {
            if (closing.get(i).isIdle()) {
                Context context = closing.remove(i);
                byId.remove(context.id);
                recent = null;
                if (context.refusal != null) {
                    bury(context.id);
                }
                context.retire();
            }
        }
    }

    private void bury(long id) {
        if (buried == null) {
            buried = new LongHashSet();
        }
        buried.add(id);
    }

    List<Context> all() {
        return new ArrayList<>(byId.values());
    }

    /** Whether the channel of any of them has the process. */
    boolean include(ProcessId process) {
        return all().stream()
                .flatMap(context -> context.groups.stream())
                .anyMatch(group -> group.rankOf(process) != Group.ABSENT);
    }

    void failReceivesFrom(Peer peer, GatunException reason) {
        for (Context context : all()) {
            context.failReceives(receive -> receive.waitsFor(peer), reason);
        }
    }

    /** Fails the tasks of every channel that has the peer, and tells its wildcard receives. */
    void failAllThatInclude(Peer peer, GatunException reason) {
        for (Context context : all()) {
            context.failTasks(task -> task.channel.includes(peer), reason);
            context.matcher.receives().forEach(receive -> receive.onDeath(peer, reason));
        }
    }

    void failAll(GatunException reason) {
        refusal = reason;
        for (Context context : all()) {
            context.refuse(reason);
            // On a context that was revoked before, they may be in retreat.
            context.failTasks(task -> true, reason);
        }
    }

    void throwIfAllFailed() {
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
        closing.clear();
        recent = null;
    }
}
