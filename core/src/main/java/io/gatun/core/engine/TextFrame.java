package io.gatun.core.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.GatunException;
import io.gatun.core.transport.Link;
import java.lang.foreign.MemorySegment;

/** A frame with bad news: whom or what it is about, a number, and a text that is cut to fit. */
final class TextFrame implements Outgoing {
    private static final int NUMBER = Frames.PAYLOAD;
    private static final int TEXT = NUMBER + Integer.BYTES;

    final long subject;
    final int number;
    final String text;

    private final Chain.Node<Outgoing> queued = new Chain.Node<>(this);
    final int kind;

    TextFrame(int kind, long subject, int number, String text) {
        this.kind = kind;
        this.subject = subject;
        this.number = number;
        this.text = text;
    }

    /** Consumes the link's frame. */
    static TextFrame read(Link link, long frame, int length) {
        BadFrameException.require(length >= TEXT, "a revocation or an obituary is too short");
        byte[] text = RawMemory.ALL.asSlice(frame + TEXT, length - TEXT).toArray(JAVA_BYTE);
        TextFrame read = new TextFrame(
                Frames.getInt(frame),
                Frames.getLong(frame + Frames.CONTEXT),
                Frames.getInt(frame + NUMBER),
                new String(text, UTF_8));
        link.release();
        return read;
    }

    /** Call it once. */
    void sendTo(Peer peer) {
        peer.outbox.add(queued);
    }

    @Override
    public boolean emit(Link link) {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, link.maxFrameBytes() - TEXT);
        long frame = link.claim(TEXT + length);
        if (frame == Link.NO_FRAME) {
            return false;
        }
        Frames.putInt(frame, kind);
        Frames.putLong(frame + Frames.CONTEXT, subject);
        Frames.putInt(frame + NUMBER, number);
        MemorySegment.copy(bytes, 0, RawMemory.ALL, JAVA_BYTE, frame + TEXT, length);
        link.commit();
        queued.remove();
        return true;
    }

    @Override
    public void undeliverable(GatunException failure) {
        queued.remove();
    }
}
