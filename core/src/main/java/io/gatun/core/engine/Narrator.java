package io.gatun.core.engine;

import io.gatun.core.Channel;
import io.gatun.core.ProcessId;
import io.gatun.core.watch.AnyOf;
import io.gatun.core.watch.CallSite;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Puts what a rank waits for, and what it has not matched, into words. Owner only. */
final class Narrator {
    /** Of each kind of thing. */
    private static final int MOST_NAMED = 6;

    private final Engine engine;

    Narrator(Engine engine) {
        this.engine = engine;
    }

    String waitOf(Stall stall, boolean nameThread) {
        CallSite site = CallSite.of(stall.thread);
        String call = site.call();
        String awaited = describe(stall.operation);
        boolean saysCall = awaited.startsWith(call.toLowerCase(Locale.ROOT).replace("receive", "recv"));
        return "waits in " + (saysCall ? awaited : awaited.isEmpty() ? call : call + ", for " + awaited)
                + site.suffix()
                + (nameThread ? ", on thread '" + stall.thread.getName() + "'" : "");
    }

    /** Gives nothing if there is no more to say than the name of the call. */
    private String describe(Object request) {
        return switch (request) {
            case ReceiveOperation receive -> "recv from " + pattern(receive.channel(), receive.rank, receive.tag);
            case SendOperation send -> "send to " + pattern(send.channel, send.rank, send.tag);
            case Probe probe -> "probe of " + pattern(probe.channel, probe.from, probe.tag);
            case TaskOperation task
            when task.steps.awaited() >= 0 -> task + ", which needs " + rank(task.channel.local, task.steps.awaited());
            case ValueWait value -> "a change at " + rank(value.exposure.channel.local, value.of);
            case Condition any when any.condition instanceof AnyOf several -> describeAny(several);
            case Condition _ -> engine.isClosed() ? "its messages to be received" : "";
            case SignalWait signal -> signal.toString().replaceFirst("^wait for ", "");
            case Operation other -> other.toString();
            default -> "a request";
        };
    }

    private String describeAny(AnyOf several) {
        List<Object> requests = Arrays.<Object>stream(several.requests())
                .filter(Objects::nonNull)
                .toList();
        return requests.stream().limit(MOST_NAMED).map(this::describe).collect(Collectors.joining(" or "))
                + (requests.size() > MOST_NAMED ? " or " + (requests.size() - MOST_NAMED) + " more" : "");
    }

    private String pattern(EngineChannel channel, int rank, int tag) {
        return (rank == Channel.ANY_SOURCE ? "any rank" : rank(channel.remote, rank))
                + (tag == Channel.ANY_TAG ? ", any tag" : ", tag " + tag)
                + on(channel.context);
    }

    private String rank(Members members, int rank) {
        ProcessId process = members.group.member(rank);
        if (process.job() != engine.self().job()) {
            return "rank " + rank + " (of another job)";
        }
        return "rank " + rank + (process.rank() == rank ? "" : " (" + process + " of the job)");
    }

    /** A message on the wrong communicator looks right otherwise. */
    private String on(Context context) {
        boolean isWorld = context.id == ContextIds.world(engine.self().job());
        return isWorld ? "" : ", on communicator %04x".formatted(context.id & 0xffff);
    }

    /** The receives and messages that have no partner. Receives of collectives and those named already are left out. */
    List<String> unmatched(Set<Operation> named) {
        List<String> receives = new ArrayList<>();
        List<String> messages = new ArrayList<>();
        int receiveCount = 0;
        int messageCount = 0;
        for (Context context : engine.contexts.all()) {
            for (ReceiveOperation receive : context.matcher.receives()) {
                if (!receive.hasParent() && !named.contains(receive) && receiveCount++ < MOST_NAMED) {
                    receives.add("has an unmatched " + describe(receive));
                }
            }
            for (Arrival message : context.matcher.messages()) {
                if (messageCount++ < MOST_NAMED) {
                    messages.add("has an unmatched message from %s, tag %d%s, of %d bytes"
                            .formatted(message.peer(), message.envelope.tag, on(context), message.envelope.bytes));
                }
            }
        }
        if (receiveCount > MOST_NAMED) {
            receives.add("has " + (receiveCount - MOST_NAMED) + " more unmatched receives");
        }
        if (messageCount > MOST_NAMED) {
            messages.add("has " + (messageCount - MOST_NAMED) + " more unmatched messages");
        }
        receives.addAll(messages);
        return receives;
    }
}
