package mpi;

import static io.gatun.core.data.Datatype.BYTE;

import io.gatun.Requests;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import io.gatun.mpj.Element;
import io.gatun.mpj.Serial;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A message whose length the receiver cannot know: serialised objects or a packed buffer. A slip is matched in its place,
 * and tells where to fetch the body on a private channel.
 *
 * <pre>
 * int MARK | int sender's rank in the job | int body's tag | int body's length | a byte for each object
 * </pre>
 *
 * The last bytes make a slip's length give the number of objects, for probes and for the check on truncation.
 */
final class Parcel implements Steps {
    private static final int MARK = 0x4D504A4F;
    private static final int SLIP_HEAD = 4 * Integer.BYTES;
    private static final AtomicInteger TAGS = new AtomicInteger();

    /** A body on its way, and the slip that must follow. */
    record Posted(MemorySegment slip, Request body) {}

    private final Channel bodies = Job.running().bodies();
    private final ByteBuffer slip;
    private final Request slipReceive;
    private byte[] body = {};
    private @Nullable Request bodyReceive;

    private Parcel(Channel channel, int objects, int from, int tag) {
        slip = ByteBuffer.allocate(Math.addExact(SLIP_HEAD, objects));
        slipReceive = channel.startReceive(MemorySegment.ofArray(slip.array()), 0, slip.capacity(), BYTE, from, tag);
    }

    static long objectsIn(long slipBytes) {
        return Math.max(0, slipBytes - SLIP_HEAD);
    }

    static Posted post(Channel channel, Items items, int to) {
        Channel bodies = Job.running().bodies();
        int receiver = to == Channel.NO_RANK ? to : channel.remoteGroup().translate(to, bodies.group());
        byte[] body = items.encode();
        int tag = TAGS.getAndIncrement() & Integer.MAX_VALUE;
        ByteBuffer slip = ByteBuffer.allocate(Math.addExact(SLIP_HEAD, items.objects()))
                .putInt(MARK)
                .putInt(bodies.rank())
                .putInt(tag)
                .putInt(body.length);
        return new Posted(
                MemorySegment.ofArray(slip.array()),
                bodies.startSend(MemorySegment.ofArray(body), 0, body.length, BYTE, receiver, tag, SendMode.STANDARD));
    }

    static Transfer send(Channel channel, Items items, int to, int tag, SendMode mode) {
        Posted posted = post(channel, items, to);
        Request slip = channel.startSend(posted.slip, 0, posted.slip.byteSize(), BYTE, to, tag, mode);
        return new Transfer(started(() -> slip.isDone() && posted.body.isDone()), tag);
    }

    /** The body comes in the background, and is decoded by the thread that learns of its end. */
    static Transfer receive(Channel channel, Items items, int from, int tag) {
        ClassLoader loader = Serial.callersLoader();
        Parcel parcel = new Parcel(channel, items.objects(), from, tag);
        return new Transfer(started(parcel), tag) {
            @Override
            void cancel() {
                parcel.slipReceive.cancel();
            }

            @Override
            void abandon() {
                started(() -> {
                    boolean done = operation.isDone();
                    if (done && parcel.bodyReceive != null && parcel.slipReceive.isDone()) {
                        items.decode(parcel.body, loader);
                    }
                    return done;
                });
            }

            @Override
            Status deliver() {
                return parcel.open(items, loader);
            }
        };
    }

    private static Task started(Steps steps) {
        Task task = Job.running().self().newTask(steps);
        task.start();
        return task;
    }

    /** Fetches the body of a truncated slip too, or its sender would wait for ever. */
    @Override
    public boolean advance() {
        if (bodyReceive == null) {
            if (!Requests.hasEnded(slipReceive)) {
                return false;
            }
            if (slip.getInt() != MARK) {
                return true;
            }
            int sender = slip.getInt();
            int tag = slip.getInt();
            body = new byte[slip.getInt()];
            bodyReceive = bodies.startReceive(MemorySegment.ofArray(body), 0, body.length, BYTE, sender, tag);
        }
        return bodyReceive.isDone();
    }

    private Status open(Items items, @Nullable ClassLoader loader) {
        var message = slipReceive.status(new io.gatun.core.Status());
        try {
            slipReceive.await();
        } catch (GatunException e) {
            if (e.kind() != GatunException.Kind.TRUNCATED) {
                throw e;
            }
            if (bodyReceive != null) {
                throw new MPIException("rank %d has sent more objects than the %d that the receive has room for"
                        .formatted(message.source(), items.objects()));
            }
        }
        if (bodyReceive != null) {
            items.decode(body, loader);
        } else if (!message.isCancelled() && message.source() != Channel.NO_RANK) {
            throw new MPIException("the message from rank %d with tag %d was not sent as %s"
                    .formatted(message.source(), Envelope.tagOf(message.tag()), items.type()));
        }
        if (items.type().element == Element.PACKED) {
            message.set(message.source(), message.tag(), body.length, message.isCancelled());
        }
        return new Status().received(message, items.count(), items.type());
    }
}
