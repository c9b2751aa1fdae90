package io.gatun.core.bootstrap;

import io.gatun.core.GatunException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/**
 * Carries {@link Note}s over a pair of streams, which stay their opener's to close. Any thread may send; one thread at a
 * time receives.
 *
 * <pre>
 * | mark and version: 2 | kind: 2 | rank: 4 | number: 4 | length: 4 | data: length |
 * </pre>
 */
public final class Wire {
    /** The most data to accept from a peer that has not yet proved the secret. */
    public static final int STRANGER_LIMIT = 1024;

    private static final short MARK = 0x4702;
    private static final int HEADER_BYTES = 16;
    private static final int LIMIT = 1 << 30;
    private static final Note.Kind[] KINDS = Note.Kind.values();

    private final InputStream in;
    private final OutputStream out;

    public Wire(InputStream in, OutputStream out) {
        this.in = in;
        this.out = out;
    }

    @SuppressWarnings("EnumOrdinal") // The mark changes with the list of kinds.
    public synchronized void send(Note note) throws IOException {
        out.write(ByteBuffer.allocate(HEADER_BYTES + note.data().length)
                .putShort(MARK)
                .putShort((short) note.kind().ordinal())
                .putInt(note.rank())
                .putInt(note.number())
                .putInt(note.data().length)
                .put(note.data())
                .array());
        out.flush();
    }

    public Note receive() throws IOException {
        return receive(LIMIT);
    }

    /** Waits for the next note, and refuses one with more than so many bytes of data. */
    public Note receive(int limit) throws IOException {
        ByteBuffer header = ByteBuffer.wrap(read(HEADER_BYTES));
        short mark = header.getShort();
        int kind = Short.toUnsignedInt(header.getShort());
        int rank = header.getInt();
        int number = header.getInt();
        int length = header.getInt();
        if (mark != MARK || kind >= KINDS.length || length < 0 || length > limit) {
            throw new IOException("the other end is not this version of Gatun");
        }
        return new Note(KINDS[kind], rank, number, read(length));
    }

    /** Sends a request and gives its answer. A refusal becomes a {@link GatunException}. */
    public Note ask(Note request) throws IOException {
        send(request);
        Note answer = receive();
        if (answer.kind() == Note.Kind.REFUSED) {
            throw new GatunException(GatunException.Kind.STARTUP, answer.text());
        }
        return answer;
    }

    private byte[] read(int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException("the other end closed the connection");
        }
        return bytes;
    }
}
