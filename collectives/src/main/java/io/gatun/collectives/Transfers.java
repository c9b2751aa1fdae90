package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.Receiver;
import io.gatun.core.SendMode;
import io.gatun.core.Sender;
import io.gatun.core.Status;
import io.gatun.core.data.Datatype;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.IntArrayList;

/** The messages that a schedule has in flight. Their tag is a label of {@link Signatures}, which the receiver checks. */
final class Transfers {
    private static final class Incoming {
        final Receiver receiver;
        int source;
        long bytes;
        int element;

        Incoming(Receiver receiver) {
            this.receiver = receiver;
        }
    }

    private final Channel channel;
    private final Signatures signatures;
    private final Buffer empty;
    private final Status status = new Status();
    private final List<Sender> senders = new ArrayList<>();
    private final IntArrayList destinations = new IntArrayList();
    private final List<Incoming> receivers = new ArrayList<>();
    private int sendsStarted;
    private int sendsDone;
    private int receivesStarted;
    private int receivesDone;

    /** Whether the awaited receive got another call's message, which {@link #status} describes. It then never ends. */
    private boolean stray;

    Transfers(Channel channel, Signatures signatures, Buffer empty) {
        this.empty = empty;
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
        int label = signatures.label(data.element());
        Buffer one = data.bytes() == 0 ? empty : data.asOneBlock();
        sender.start(one.data(), one.offsetOf(0), one.countOf(0), typeOf(one), to, label, SendMode.STANDARD);
    }

    void receive(Buffer data, int from) {
        if (receivesStarted == receivers.size()) {
            receivers.add(new Incoming(channel.newReceiver()));
        }
        Incoming incoming = receivers.get(receivesStarted++);
        incoming.source = from;
        incoming.bytes = data.bytes();
        incoming.element = data.element();
        // A rank sends all that belongs to one call before anything of the next, so its next message is the one.
        Buffer one = incoming.bytes == 0 ? empty : data.asOneBlock();
        incoming.receiver.start(one.data(), one.offsetOf(0), one.countOf(0), typeOf(one), from, Channel.ANY_TAG);
    }

    /** The user's buffers have been checked, and algorithms may cut their bytes anywhere. */
    private static Datatype typeOf(Buffer block) {
        return block.typeOf(0).equals(Datatype.BYTE) ? Datatype.PACKED : block.typeOf(0);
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

    /** Throws what a message of another call shows, if one has come. */
    void inspectStray() {
        if (stray) {
            Incoming incoming = receivers.get(receivesDone);
            signatures.disagree(incoming.source, status.tag(), status.bytes(), incoming.bytes);
            signatures.throwSuspicion();
        }
    }

    private boolean isDone(Incoming incoming) {
        GatunException truncation = null;
        try {
            if (stray || !incoming.receiver.isDone()) {
                return false;
            }
        } catch (GatunException e) {
            if (e.kind() != GatunException.Kind.TRUNCATED) {
                throw e;
            }
            truncation = e;
        }
        int label = incoming.receiver.status(status).tag();
        if (!signatures.hasStamp(label)) {
            // The sender can say more about the difference than its message does.
            stray = true;
            signatures.tell(incoming.source);
            return false;
        }
        if (truncation != null) {
            throw Signatures.mismatch(
                    "between ranks %d and %d, %s".formatted(incoming.source, channel.rank(), truncation.getMessage()));
        }
        if (status.bytes() != incoming.bytes) {
            throw signatures.wrongLength(incoming.source, status.bytes(), incoming.bytes);
        }
        signatures.take(incoming.source, label, incoming.element);
        return true;
    }
}
