package io.gatun.core.trace;

import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** Gives a rank's events to the JDK's flight recorder. Loading it is slow, so wait until that runs. Any thread may call. */
public final class FlightEvents implements Recorder {
    @Category("Gatun")
    @StackTrace(false)
    abstract static class RankEvent extends Event {
        @Label("Rank")
        int rank;
    }

    abstract static class MessageEvent extends RankEvent {
        @Label("Peer")
        @Description("The other end's rank in its job")
        int peer;

        @Label("Tag")
        int tag;

        @Label("Size")
        @DataAmount
        long bytes;
    }

    abstract static class OperationEvent extends RankEvent {
        @Label("Operation")
        String operation = "";
    }

    @Name("gatun.Send")
    @Label("Message Sent")
    static final class Send extends MessageEvent {}

    @Name("gatun.Receive")
    @Label("Message Received")
    static final class Receive extends MessageEvent {}

    @Name("gatun.Wait")
    @Label("Wait")
    @Description("A thread waited for an operation, outside a blocking collective")
    static final class Wait extends OperationEvent {}

    @Name("gatun.Collective")
    @Label("Collective")
    static final class Collective extends OperationEvent {
        @Label("Size")
        @DataAmount
        long bytes;

        @Label("Blocking")
        boolean blocking;
    }

    @Name("gatun.Stall")
    @Label("Stall")
    @Description("A wait that has not ended yet")
    @StackTrace(true)
    static final class Stall extends OperationEvent {
        @Label("Waited")
        @Timespan
        long waited;
    }

    private final List<EventType> types = List.of(
            EventType.getEventType(Send.class),
            EventType.getEventType(Receive.class),
            EventType.getEventType(Wait.class),
            EventType.getEventType(Collective.class),
            EventType.getEventType(Stall.class));
    private final int rank;
    private final @Nullable Recorder next;

    /** Passes each event on to {@code next}, too. */
    FlightEvents(int rank, @Nullable Recorder next) {
        this.rank = rank;
        this.next = next;
    }

    /** Whether a running recording takes any of the events. */
    public boolean areWanted() {
        return types.stream().anyMatch(EventType::isEnabled);
    }

    @Override
    public void message(Activity activity, int peer, int tag, long bytes) {
        MessageEvent event = activity == Activity.SEND ? new Send() : new Receive();
        event.rank = rank;
        event.peer = peer;
        event.tag = tag;
        event.bytes = bytes;
        event.commit();
        if (next != null) {
            next.message(activity, peer, tag, bytes);
        }
    }

    @Override
    public Span begin(Activity activity, String name, long bytes) {
        OperationEvent event = activity == Activity.WAIT ? new Wait() : collective(activity, bytes);
        event.rank = rank;
        event.operation = name;
        event.begin();
        if (next == null) {
            return event::commit;
        }
        Span inner = next.begin(activity, name, bytes);
        return () -> {
            inner.end();
            event.commit();
        };
    }

    private static Collective collective(Activity activity, long bytes) {
        Collective event = new Collective();
        event.blocking = activity == Activity.COLLECTIVE;
        event.bytes = bytes;
        return event;
    }

    @Override
    public void stall(String name, long waitedNanos) {
        Stall event = new Stall();
        event.rank = rank;
        event.operation = name;
        event.waited = waitedNanos;
        event.commit();
        if (next != null) {
            next.stall(name, waitedNanos);
        }
    }
}
