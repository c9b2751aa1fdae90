package io.gatun.core.engine.message;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.GatunException;
import io.gatun.core.engine.util.Chain;
import io.gatun.core.engine.wire.BadFrameException;
import io.gatun.core.engine.wire.Frames;
import io.gatun.core.transport.Link;
import java.lang.foreign.MemorySegment;

/** A frame with bad news: whom or what it is about, a number, and a text that is cut to fit. */
public record TextFrame(int kind, long subject, int number, String text) {
    private static final int NUMBER = Frames.PAYLOAD;
    private static final int TEXT = NUMBER + Integer.BYTES;

    /** Consumes the link's frame. */
    public static TextFrame read(Link link, long frame, int length) {
        BadFrameException.require(length >= TEXT, "a revocation or a failure notice is too short");
        byte[] text = RawMemory.ALL.asSlice(frame + TEXT, length - TEXT).toArray(JAVA_BYTE);
        TextFrame read = new TextFrame(
                RawMemory.getInt(frame),
                RawMemory.getLong(frame + Frames.CONTEXT),
                RawMemory.getInt(frame + NUMBER),
                new String(text, UTF_8));
        link.release();
        return read;
    }

    void sendTo(Peer peer) {
        peer.outbox.add(
                new Outgoing() {
                    final Chain.Node<Outgoing> queued = new Chain.Node<>(this);

                    @Override
                    public boolean emit(Link link) {
                        boolean written = writeTo(link);
                        if (written) {
                            queued.remove();
                        }
                        return written;
                    }

                    @Override
                    public void undeliverable(GatunException failure) {
                        queued.remove();
                    }
                }.queued);
    }

    boolean writeTo(Link link) {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, link.maxFrameBytes() - TEXT);
        long frame = link.claim(TEXT + length);
        if (frame == Link.NO_FRAME) {
            return false;
        }
        RawMemory.putInt(frame, kind);
        RawMemory.putLong(frame + Frames.CONTEXT, subject);
        RawMemory.putInt(frame + NUMBER, number);
        MemorySegment.copy(bytes, 0, RawMemory.ALL, JAVA_BYTE, frame + TEXT, length);
        link.commit();
        return true;
    }
}
