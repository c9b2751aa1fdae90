package io.gatun.core.engine;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.Group;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** The state of one tag space. It comes to be with its channel, or with a message that is ahead of it. Owner only. */
final class Context {
    final long id;
    final Matcher<ReceiveOperation, Arrival> matcher = new Matcher<>();

    /** The tasks that run on it. */
    final Chain<TaskOperation> tasks = new Chain<>();

    /** Mappings that end with it. They must not refer to the channel, or that could never become unreachable. */
    final List<AutoCloseable> resources = new ArrayList<>(0);

    /** Why every new operation fails. */
    @Nullable
    GatunException refusal;

    @Nullable
    Revocation revocation;

    boolean opened;

    /** Whether its channel is closed, and it waits for what is pending to end. */
    boolean closing;

    final Chain.Node<Context> retiring = new Chain.Node<>(this);

    /** Envelopes that have overtaken older ones of their sender. See {@link Backlog}. */
    final Chain<Arrival> early = new Chain<>();

    /** The dead ranks that no longer fail its receives from any rank. */
    Set<Peer> acknowledged = Set.of();

    /** Runs when its channel is closed or unreachable. Until then the JVM holds the engine, and all that it refers to. */
    Cleaner.@Nullable Cleanable retirement;

    /** How many its channel has begun. */
    long agreements;

    /** Those of its channel. */
    List<Group> groups = List.of();

    /** The private contexts that are revoked with this one. */
    private final Chain<Context> dependents = new Chain<>();

    private final Chain.Node<Context> asDependent = new Chain.Node<>(this);

    /** Weak, for the same reason as {@link #resources}. */
    @Nullable
    WeakReference<Runnable> listener;

    Context(long id) {
        this.id = id;
    }

    void revokeWith(@Nullable Context other) {
        asDependent.remove();
        if (other != null) {
            other.dependents.add(asDependent);
            other.refuseDependent(this);
        }
    }

    private void refuseDependent(Context dependent) {
        if (refusal != null && dependent.refusal == null) {
            dependent.revocation = revocation;
            dependent.refuse(refusal);
        }
    }

    void failReceives(Predicate<ReceiveOperation> which, GatunException reason) {
        if (matcher.hasReceives()) {
            matcher.receives().stream().filter(which).forEach(receive -> receive.abandon(reason));
        }
    }

    void failTasks(Predicate<TaskOperation> which, GatunException reason) {
        tasks.toList().stream().filter(which).forEach(task -> task.abandon(reason));
    }

    /** Fails what has not been matched, in both directions, now and later. */
    void refuse(GatunException reason) {
        if (refusal == null) {
            refusal = reason;
            failTasks(task -> true, reason);
            failReceives(receive -> true, reason);
            dropMessages();
            dependents.toList().forEach(this::refuseDependent);
        }
    }

    void noteArrival(Engine engine) {
        Runnable action = listener == null ? null : listener.get();
        if (action != null) {
            engine.handOver(action);
        }
    }

    /** The oldest message that fits a new receive. It stays where it is. */
    @Nullable
    Arrival findMessage(int source, int tag) {
        Arrival message = matcher.findMessage(source, tag);
        for (Chain.Node<Arrival> node = early.head(); message == null && node != null; node = node.next()) {
            int from = node.item.peer().index;
            boolean fits = node.item.envelope.tag == tag && (source == Channel.ANY_SOURCE || source == from);
            message = fits && matcher.findReceive(from, tag) == null ? node.item : null;
        }
        return message;
    }

    void remove(Arrival message) {
        matcher.unpark(message.parking);
        message.early.remove();
    }

    /** Gives early messages to the receives that name their tags, unless an older one for any tag may be due them. */
    void matchEarly() {
        for (Arrival message : early.toList()) {
            ReceiveOperation receive = matcher.findReceive(message.peer().index, message.envelope.tag);
            if (receive != null && receive.tag != Channel.ANY_TAG) {
                matcher.matchReceive(message.peer().index, message.envelope.tag);
                message.early.remove();
                message.deliverTo(receive);
            }
        }
    }

    @Nullable
    Arrival removeEarly(Peer source, int sendSlot) {
        for (Chain.Node<Arrival> node = early.head(); node != null; node = node.next()) {
            if (node.item.peer().index == source.index && node.item.envelope.sendSlot == sendSlot) {
                node.remove();
                return node.item;
            }
        }
        return null;
    }

    private void dropMessages() {
        for (Arrival arrival = early.removeFirst(); arrival != null; arrival = early.removeFirst()) {
            arrival.drop();
        }
        for (Arrival arrival = oldestMessage(); arrival != null; arrival = oldestMessage()) {
            matcher.unpark(arrival.parking);
            arrival.drop();
        }
    }

    /** Refuses a message whose payload is still with its sender, and keeps the sender's others in their order. */
    void dropAnnounced(Peer source, int sendSlot) {
        Arrival ahead = removeEarly(source, sendSlot);
        if (ahead != null) {
            ahead.drop();
            return;
        }
        List<Arrival> arrivals = new ArrayList<>();
        for (Arrival next; (next = matcher.findMessage(source.index, Channel.ANY_TAG)) != null; ) {
            matcher.unpark(next.parking);
            arrivals.add(next);
        }
        for (Arrival arrival : arrivals) {
            if (arrival.payload == null && arrival.envelope.sendSlot == sendSlot) {
                arrival.drop();
            } else {
                matcher.park(arrival.parking, source.index, arrival.envelope.tag);
            }
        }
    }

    private @Nullable Arrival oldestMessage() {
        return matcher.findMessage(Channel.ANY_SOURCE, Channel.ANY_TAG);
    }

    boolean isIdle() {
        return !matcher.hasReceives() && tasks.isEmpty();
    }

    void retire() {
        asDependent.remove();
        dropMessages();
        CloseHelper.closeAll(List.copyOf(resources));
    }
}
