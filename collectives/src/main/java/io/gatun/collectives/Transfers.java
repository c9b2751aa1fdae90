package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.Receiver;
import io.gatun.core.SendMode;
import io.gatun.core.Sender;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.IntArrayList;

/** The messages that a schedule has in flight. Their tag is the stamp of the call, so only agreeing calls match. */
final class Transfers {
    private static final class Incoming {
        final Receiver receiver;
        int source;
        long bytes;

        Incoming(Receiver receiver) {
            this.receiver = receiver;
        }
    }

    private final Channel channel;
    private final Signatures signatures;
    private final Schedule schedule;
    private final List<Sender> senders = new ArrayList<>();
    private final IntArrayList destinations = new IntArrayList();
    private final List<Incoming> receivers = new ArrayList<>();
    private int sendsStarted;
    private int sendsDone;
    private int receivesStarted;
    private int receivesDone;

    Transfers(Channel channel, Signatures signatures, Schedule schedule) {
        this.schedule = schedule;
        this.channel = channel;
        this.signatures = signatures;
    }

    void send(Buffer data, int to) {
        if (sendsStarted == senders.size()) {
            senders.add(channel.newSender());
            destinations.addInt(to);
        }
        destinations.setInt(sendsStarted, to);
        Sender sender = senders.get(sendsStarted++);
        if (data.bytes() == 0) {
            sender.start(MemorySegment.NULL, 0, 0, Datatype.BYTE, to, signatures.stamp(), SendMode.STANDARD);
        } else {
            Buffer one = data.asOneBlock();
            sender.start(
                    one.data(),
                    one.offsetOf(0),
                    one.countOf(0),
                    one.typeOf(0),
                    to,
                    signatures.stamp(),
                    SendMode.STANDARD);
        }
    }

    void receive(Buffer data, int from) {
        if (receivesStarted == receivers.size()) {
            receivers.add(new Incoming(channel.newReceiver()));
        }
        Incoming incoming = receivers.get(receivesStarted++);
        incoming.source = from;
        incoming.bytes = data.bytes();
        if (incoming.bytes == 0) {
            incoming.receiver.start(MemorySegment.NULL, 0, 0, Datatype.BYTE, from, signatures.stamp());
        } else {
            Buffer one = data.asOneBlock();
            incoming.receiver.start(
                    one.data(), one.offsetOf(0), one.countOf(0), one.typeOf(0), from, signatures.stamp());
        }
    }

    boolean areDone() {
        if ((sendsStarted | receivesStarted) == 0) {
            return true;
        }
        while (receivesDone < receivesStarted && isDone(receivers.get(receivesDone))) {
            receivesDone++;
        }
        while (sendsDone < sendsStarted && senders.get(sendsDone).isDone()) {
            sendsDone++;
        }
        if (receivesDone < receivesStarted || sendsDone < sendsStarted) {
            return false;
        }
        sendsStarted = sendsDone = receivesStarted = receivesDone = 0;
        return true;
    }

    int awaited() {
        if (receivesDone < receivesStarted) {
            return receivers.get(receivesDone).source;
        }
        return sendsDone < sendsStarted ? destinations.getInt(sendsDone) : Channel.NO_RANK;
    }

    /**
     * A rank sends all that belongs to one call before anything of the next. So if a receive has not been matched although
     * its source has sent something with another stamp, it never will be.
     */
    void inspectStray() {
        if (receivesDone == receivesStarted) {
            return;
        }
        Incoming incoming = receivers.get(receivesDone);
        Status stray;
        try {
            stray = channel.tryProbe(incoming.source, Channel.ANY_TAG);
        } catch (GatunException sourceLeftNothing) {
            return;
        }
        if (stray != null && stray.tag() != signatures.stamp() && isUnmatched(incoming.receiver)) {
            signatures.disagree(incoming.source, stray.tag(), stray.bytes(), incoming.bytes);
            signatures.throwSuspicion();
        }
    }

    private static boolean isUnmatched(Receiver receiver) {
        try {
            return !receiver.isDone() && receiver.cancel();
        } catch (GatunException e) {
            return e.kind() == GatunException.Kind.PEER;
        }
    }

    private boolean isDone(Incoming incoming) {
        long got;
        try {
            if (!incoming.receiver.isDone()) {
                return false;
            }
            got = incoming.receiver.bytes();
        } catch (GatunException e) {
            if (e.kind() != GatunException.Kind.TRUNCATED) {
                throw e;
            }
            throw Signatures.mismatch(
                    "between ranks %d and %d, %s".formatted(incoming.source, channel.rank(), e.getMessage()));
        }
        if (got != incoming.bytes && !schedule.shortenTo(got, incoming.bytes)) {
            throw signatures.wrongLength(incoming.source, got, incoming.bytes);
        }
        return true;
    }
}
