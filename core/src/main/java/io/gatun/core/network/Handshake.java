package io.gatun.core.network;

import io.gatun.core.ProcessId;
import io.gatun.core.support.Secrets;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One end of the exchange by which two processes prove that they share a secret, without sending it.
 *
 * <pre>
 * greeting, from the listener:  magic(8) version(4) nonce(16)
 * hello, from the dialer:       magic(8) version(4) nonce(16) from(12) to(12) timeout(4) proof(32)
 * answer, from the listener:    verdict(4) timeout(4) proof(32)
 * </pre>
 *
 * A proof is the HMAC-SHA256 of its purpose, such as a transport's name, and of every byte exchanged before it. Every message has a fixed
 * size, so no length is ever read from a stranger, and the listener proves nothing until the dialer has. An end that is
 * not who it should be causes a {@link ProtocolException}.
 */
final class Handshake {
    static final int VERSION = 1;

    private static final long MAGIC = 0x8947_6174_756e_0d0aL;
    private static final int NONCE_BYTES = 16;
    private static final int PROOF_BYTES = 32;
    private static final int ID_BYTES = Long.BYTES + Integer.BYTES;
    private static final int TIMEOUT_BYTES = Integer.BYTES;

    static final int PREAMBLE_BYTES = Long.BYTES + Integer.BYTES;
    static final int GREETING_BYTES = PREAMBLE_BYTES + NONCE_BYTES;
    static final int HELLO_BYTES = GREETING_BYTES + 2 * ID_BYTES + TIMEOUT_BYTES + PROOF_BYTES;
    static final int ANSWER_BYTES = Integer.BYTES + TIMEOUT_BYTES + PROOF_BYTES;

    private static final int ACCEPTED = 0;
    private static final int REJECTED = 1;

    private final String purpose;
    private final ProcessId self;
    private final Function<ProcessId, byte @Nullable []> secrets;
    private final int timeoutSeconds;
    private final ByteBuffer transcript = ByteBuffer.allocate(GREETING_BYTES + HELLO_BYTES + ANSWER_BYTES);
    private ProcessId peer;
    private int peerTimeoutSeconds;

    Handshake(String purpose, ProcessId self, Function<ProcessId, byte @Nullable []> secrets, int timeoutSeconds) {
        this.purpose = purpose;
        this.self = self;
        this.secrets = secrets;
        this.timeoutSeconds = timeoutSeconds;
        this.peer = self;
    }

    ByteBuffer greeting() {
        putOpening();
        return since(0);
    }

    ByteBuffer hello(ByteBuffer greeting, ProcessId wanted) throws ProtocolException {
        checkPreamble(greeting);
        peer = wanted;
        transcript.put(greeting);
        putOpening();
        transcript.putLong(self.job()).putInt(self.rank()).putLong(peer.job()).putInt(peer.rank());
        putTimeoutAndProof();
        return since(GREETING_BYTES);
    }

    void checkHello(ByteBuffer hello) throws ProtocolException {
        checkPreamble(hello);
        ByteBuffer fields = hello.slice(GREETING_BYTES, HELLO_BYTES - GREETING_BYTES);
        peer = new ProcessId(fields.getLong(), fields.getInt());
        ProcessId wanted = new ProcessId(fields.getLong(), fields.getInt());
        if (!wanted.equals(self) || peer.equals(self) || peer.rank() < 0) {
            throw new ProtocolException("it asked for another process");
        }
        checkProofAndTimeout(hello);
    }

    ByteBuffer acceptance() throws ProtocolException {
        transcript.putInt(ACCEPTED);
        putTimeoutAndProof();
        return since(GREETING_BYTES + HELLO_BYTES);
    }

    /** The answer to any hello that was refused. It tells a stranger nothing. */
    static ByteBuffer rejection() {
        return ByteBuffer.allocate(ANSWER_BYTES).putInt(0, REJECTED);
    }

    static boolean isRejection(ByteBuffer answer) {
        return answer.getInt(0) != ACCEPTED;
    }

    void checkAnswer(ByteBuffer answer) throws ProtocolException {
        if (isRejection(answer)) {
            throw new ProtocolException("another process listens there, or it has another job secret");
        }
        checkProofAndTimeout(answer);
    }

    /** Needs only the first {@link #PREAMBLE_BYTES}, which no version may change. */
    static void checkPreamble(ByteBuffer message) throws ProtocolException {
        if (message.getLong(0) != MAGIC) {
            throw new ProtocolException("it does not speak Gatun's protocol");
        }
        int version = message.getInt(Long.BYTES);
        if (version != VERSION) {
            throw new ProtocolException(
                    "it speaks version " + version + " of Gatun's protocol, and this rank " + VERSION);
        }
    }

    ProcessId peer() {
        return peer;
    }

    /** The other end's deadline for a cut link. */
    int peerTimeoutSeconds() {
        return peerTimeoutSeconds;
    }

    /** After the answer: a value that both ends know, and that nobody who listened in does. */
    byte[] token() throws ProtocolException {
        return Arrays.copyOf(proof(), NONCE_BYTES);
    }

    private void putOpening() {
        transcript.putLong(MAGIC).putInt(VERSION).put(Secrets.newBytes(NONCE_BYTES));
    }

    private void putTimeoutAndProof() throws ProtocolException {
        transcript.putInt(timeoutSeconds);
        transcript.put(proof());
    }

    private void checkProofAndTimeout(ByteBuffer message) throws ProtocolException {
        int proofAt = message.limit() - PROOF_BYTES;
        byte[] claimed = new byte[PROOF_BYTES];
        message.get(proofAt, claimed);
        transcript.put(message.slice(0, proofAt));
        if (!MessageDigest.isEqual(proof(), claimed)) {
            throw new ProtocolException("it did not prove the job secret");
        }
        transcript.put(claimed);
        peerTimeoutSeconds = message.getInt(proofAt - TIMEOUT_BYTES);
    }

    private byte[] proof() throws ProtocolException {
        byte[] secret = secrets.apply(peer);
        if (secret == null) {
            throw new ProtocolException("its job has not joined this one");
        }
        return Secrets.sign(secret, purpose, since(0));
    }

    private ByteBuffer since(int start) {
        return transcript.slice(start, transcript.position() - start);
    }
}
