package mpi;

import static io.gatun.core.data.Datatype.PACKED;

import io.gatun.core.Channel;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Steps;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.Packing;
import io.gatun.mpj.Rows;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A message whose length the receiver cannot know: objects or a packed buffer. A slip is matched in its place, and tells
 * where to fetch the body on a private channel. If the body is a table of {@link Rows}, the long rows follow it there.
 *
 * <pre>
 * int MARK or ROWS_MARK | int sender's rank in the job | int body's tag | int body's length | a byte for each object
 * </pre>
 *
 * The last bytes make a slip's length give the number of objects, for probes and for the check on truncation. This is the
 * sender's side, and {@link ParcelReceive} the other.
 */
final class Parcel implements Steps {
    static final int MARK = 0x4D504A4F;
    static final int ROWS_MARK = 0x4D504A52;
    static final int SLIP_HEAD = 4 * Integer.BYTES;

    /** From this length on, a message of its own costs a row less than two more copies. */
    private static final int LONG_ROW_BYTES = 8 * 1024;

    private static final AtomicInteger TAGS = new AtomicInteger();

    final MemorySegment slip;

    private final Channel bodies = Job.running().bodies();
    private final int bodyTag = TAGS.getAndIncrement() & Integer.MAX_VALUE;
    private final int receiver;
    private final List<MemorySegment> parts = new ArrayList<>();
    private final List<Request> sends = new ArrayList<>();
    private int ended;

    /** @param copies whether the program may change the items before the sends have ended */
    Parcel(Channel channel, Items items, int to, boolean copies) {
        receiver = to == Channel.NO_RANK ? to : channel.remoteGroup().translate(to, bodies.group());
        Rows rows = items.rows(LONG_ROW_BYTES);
        byte[] body = rows != null ? rows.table() : items.encodeOther();
        parts.add(MemorySegment.ofArray(body));
        if (rows != null) {
            for (JavaMemory row : rows.longRows()) {
                MemorySegment data = row.segment();
                parts.add(copies ? Packing.copyOf(data, 0, data.byteSize(), PACKED) : data);
            }
        }
        slip = MemorySegment.ofArray(ByteBuffer.allocate(Math.addExact(SLIP_HEAD, items.objects()))
                .putInt(rows != null ? ROWS_MARK : MARK)
                .putInt(bodies.rank())
                .putInt(bodyTag)
                .putInt(body.length)
                .array());
    }

    static long objectsIn(long slipBytes) {
        return Math.max(0, slipBytes - SLIP_HEAD);
    }

    static Transfer send(Channel channel, Items items, int to, int tag, SendMode mode, boolean copies) {
        Parcel parcel = new Parcel(channel, items, to, copies);
        parcel.sends.add(channel.startSend(parcel.slip, 0, parcel.slip.byteSize(), PACKED, to, tag, mode));
        parcel.sendParts();
        return new Transfer(Job.running().start(parcel), tag);
    }

    /** Starts to send all that follows the slip. */
    void sendParts() {
        for (MemorySegment part : parts) {
            sends.add(bodies.startSend(part, 0, part.byteSize(), PACKED, receiver, bodyTag, SendMode.STANDARD));
        }
    }

    @Override
    public boolean advance() {
        while (ended < sends.size() && sends.get(ended).isDone()) {
            ended++;
        }
        return ended == sends.size();
    }
}
