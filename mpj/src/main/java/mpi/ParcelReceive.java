package mpi;

import static io.gatun.core.data.Datatype.PACKED;

import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.PendingFailureException;
import io.gatun.core.Request;
import io.gatun.core.Steps;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.Wildcards;
import io.gatun.mpj.Element;
import io.gatun.mpj.Rows;
import io.gatun.mpj.serial.Serial;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Fetches a {@link Parcel} in the background. The thread that learns of the end decodes it. */
final class ParcelReceive implements Request, Steps {
    private final Channel bodies = Job.running().bodies();
    private final Items items;
    private final ByteBuffer slip;
    private final Request slipReceive;
    private final Queue<Request> parts = new ArrayDeque<>();
    private final Request task;
    private int mark;
    private int sender;
    private int bodyTag;
    private byte @Nullable [] body;
    private @Nullable Rows rows;

    private ParcelReceive(Channel channel, Items items, int from, int tag) {
        this.items = items;
        slip = ByteBuffer.allocate(Math.addExact(Parcel.SLIP_HEAD, items.objects()));
        slipReceive = channel.startReceive(MemorySegment.ofArray(slip.array()), 0, slip.capacity(), PACKED, from, tag);
        task = Job.running().start(this);
    }

    static Transfer start(Channel channel, Items items, int from, int tag) {
        ParcelReceive receive = new ParcelReceive(channel, items, from, tag);
        return new Transfer(receive, tag) {
            @Override
            void abandon() {
                receive.decodeAtEnd(Serial.callersLoader());
            }

            @Override
            Status deliver() {
                return receive.open();
            }
        };
    }

    /** Fetches the body of a truncated slip too, or its sender would wait for ever. */
    @Override
    public boolean advance() {
        if (body == null) {
            if (!Wildcards.isOver(slipReceive)) {
                return false;
            }
            mark = slip.getInt();
            if (mark != Parcel.MARK && mark != Parcel.ROWS_MARK) {
                return true;
            }
            sender = slip.getInt();
            bodyTag = slip.getInt();
            body = new byte[slip.getInt()];
            fetch(MemorySegment.ofArray(body));
        }
        while (!parts.isEmpty() && parts.element().isDone()) {
            parts.remove();
            if (mark == Parcel.ROWS_MARK && rows == null) {
                rows = Rows.read(body);
                for (JavaMemory row : rows.longRows()) {
                    fetch(row.segment());
                }
            }
        }
        return parts.isEmpty();
    }

    private void fetch(MemorySegment part) {
        parts.add(bodies.startReceive(part, 0, part.byteSize(), PACKED, sender, bodyTag));
    }

    @Override
    public void await() {
        try {
            slipReceive.await();
        } catch (GatunException e) {
            if (e instanceof PendingFailureException || e.kind() == Kind.INTERRUPTED) {
                throw e;
            }
        }
        task.await();
    }

    @Override
    public boolean test() {
        return task.test() || isDone();
    }

    @Override
    public boolean isDone() {
        try {
            return slipReceive.isDone() && task.isDone();
        } catch (PendingFailureException e) {
            throw e;
        } catch (GatunException e) {
            return task.isDone();
        }
    }

    @Override
    public boolean cancel() {
        return slipReceive.cancel();
    }

    @Override
    public io.gatun.core.Status status(io.gatun.core.Status status) {
        return slipReceive.status(status);
    }

    private void decodeAtEnd(@Nullable ClassLoader loader) {
        Job.running().start(() -> {
            boolean done = task.isDone();
            if (done && body != null && slipReceive.isDone()) {
                decode(body, loader);
            }
            return done;
        });
    }

    private void decode(byte[] bytes, @Nullable ClassLoader loader) {
        if (rows != null) {
            items.place(rows.objects());
        } else {
            items.decode(bytes, loader);
        }
    }

    private Status open() {
        var message = status(new io.gatun.core.Status());
        try {
            slipReceive.await();
        } catch (GatunException e) {
            if (e.kind() != Kind.TRUNCATED) {
                throw e;
            }
            if (body != null) {
                throw new MPIException("rank %d has sent more objects than the %d that the receive has room for"
                        .formatted(message.source(), items.objects()));
            }
        }
        if (body != null) {
            decode(body, rows == null ? items.loaderFor(body) : null);
        } else if (!message.isCancelled() && message.source() != Channel.NO_RANK) {
            throw new MPIException("the message from rank %d with tag %d was not sent as %s"
                    .formatted(message.source(), Envelope.tagOf(message.tag()), items.type()));
        }
        if (items.type().element == Element.PACKED) {
            message.set(message.source(), message.tag(), body == null ? 0 : body.length, message.isCancelled());
        }
        return new Status().received(message, items.count(), items.type());
    }
}
