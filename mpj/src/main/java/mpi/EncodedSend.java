package mpi;

import static io.gatun.core.data.Datatype.PACKED;

import io.gatun.core.Channel;
import io.gatun.core.Request;
import io.gatun.core.SendMode;
import io.gatun.core.Steps;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.Packing;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A message whose length the receiver cannot know: objects or a packed buffer. A header is matched in its place, and
 * tells where to fetch the body on a private channel. If the body is a table of rows, the long rows follow it there.
 *
 * <pre>
 * int MARK | int sender's rank in the job | int body's tag | int body's length | a byte for each object
 * </pre>
 *
 * The last bytes make a header's length give the number of objects, for probes and for the check on truncation. This is
 * the sender's side, and {@link EncodedReceive} the other.
 */
final class EncodedSend implements Steps {
    static final int MARK = 0x4D504A4F;

    static final int FIXED_BYTES = 4 * Integer.BYTES;

    /** From this length on, a message of its own costs a row less than two more copies. */
    private static final int LONG_ROW_BYTES = 8 * 1024;

    private static final AtomicInteger TAGS = new AtomicInteger();

    final MemorySegment header;

    private final Channel bodies = Job.running().bodies();
    private final int bodyTag = TAGS.getAndIncrement() & Integer.MAX_VALUE;
    private final int receiver;
    private final List<MemorySegment> parts = new ArrayList<>();
    private final List<Request> sends = new ArrayList<>();
    private int ended;

    /** @param copies whether the program may change the items before the sends have ended */
    EncodedSend(Channel channel, Items items, int to, boolean copies) {
        receiver = to == Channel.NO_RANK ? to : channel.remoteGroup().translate(to, bodies.group());
        Items.Body body = items.encode(LONG_ROW_BYTES);
        parts.add(MemorySegment.ofArray(body.bytes()));
        for (JavaMemory row : body.longRows()) {
            MemorySegment data = row.segment();
            parts.add(copies ? Packing.copyOf(data, 0, data.byteSize(), PACKED) : data);
        }
        header = MemorySegment.ofArray(ByteBuffer.allocate(Math.addExact(FIXED_BYTES, items.objects()))
                .putInt(MARK)
                .putInt(bodies.rank())
                .putInt(bodyTag)
                .putInt(body.bytes().length)
                .array());
    }

    static long objectsIn(long headerBytes) {
        return Math.max(0, headerBytes - FIXED_BYTES);
    }

    static Transfer send(Channel channel, Items items, int to, int tag, SendMode mode, boolean copies) {
        EncodedSend encoded = new EncodedSend(channel, items, to, copies);
        encoded.sends.add(channel.startSend(encoded.header, 0, encoded.header.byteSize(), PACKED, to, tag, mode));
        encoded.sendParts();
        return new Transfer(Job.running().start(encoded), tag);
    }

    /** Starts to send all that follows the header. */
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
