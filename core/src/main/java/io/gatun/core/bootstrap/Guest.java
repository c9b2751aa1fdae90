package io.gatun.core.bootstrap;

import io.gatun.core.support.Secrets;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Arrays;
import java.util.OptionalLong;
import org.agrona.CloseHelper;

/**
 * The TCP connection between rank 0 of an embedded job and another rank, at either end. Both prove the secret without
 * sending it, and rank 0 proves nothing to a stranger.
 *
 * <pre>
 * rank 0:  HELLO  nonce
 * guest:   JOIN   rank, size, nonce, milliseconds it will wait, proof
 * rank 0:  DONE   proof        (or REFUSED)
 * rank 0:  DONE   job id       (once all have come; or REFUSED, naming the missing)
 * </pre>
 */
final class Guest implements AutoCloseable {
    private static final int NONCE_BYTES = 16;
    private static final int CLAIM_BYTES = NONCE_BYTES + Long.BYTES;

    final Wire wire;
    private final Socket socket;
    private boolean hasLeft;

    /** While a stranger introduces itself, when its time is up. */
    private OptionalLong introductionEnds = OptionalLong.empty();

    /** What a guest that has proved the secret says of itself. */
    record Claim(int rank, int size, long patienceMillis) {}

    Guest(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        wire = new Wire(new BufferedInputStream(new Input()), socket.getOutputStream());
    }

    /** A socket's timeout is for one read, so a caller that trickles bytes would never meet it. */
    private final class Input extends FilterInputStream {
        Input() throws IOException {
            super(socket.getInputStream());
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            if (introductionEnds.isPresent()) {
                long left = EmbeddedBootstrap.millisUntil(introductionEnds.getAsLong());
                if (left <= 0) {
                    throw new SocketTimeoutException("it did not introduce itself in time");
                }
                waitAtMost(left);
            }
            return super.read(bytes, offset, length);
        }
    }

    /** Limits each later wait for a note. */
    void waitAtMost(long millis) throws IOException {
        socket.setSoTimeout(Math.clamp(millis, 1, Integer.MAX_VALUE));
    }

    /** The guest's side. Gives rank 0's answer, which is DONE or REFUSED. */
    Note introduce(Invitation invitation, long deadline) throws IOException {
        byte[] challenge = wire.receive(Wire.STRANGER_LIMIT).data();
        byte[] claim = ByteBuffer.allocate(CLAIM_BYTES)
                .put(Secrets.newBytes(NONCE_BYTES))
                .putLong(EmbeddedBootstrap.millisUntil(deadline))
                .array();
        byte[] proof = proof(invitation, true, challenge, invitation.rank(), invitation.size(), claim);
        byte[] data = ByteBuffer.allocate(CLAIM_BYTES + proof.length)
                .put(claim)
                .put(proof)
                .array();
        wire.send(new Note(Note.Kind.JOIN, invitation.rank(), invitation.size(), data));
        Note answer = wire.receive(Wire.STRANGER_LIMIT);
        byte[] expected = proof(invitation, false, challenge, invitation.rank(), invitation.size(), claim);
        if (answer.kind() != Note.Kind.REFUSED && !MessageDigest.isEqual(answer.data(), expected)) {
            throw new IOException("what answered does not know the job's secret");
        }
        return answer;
    }

    /** Rank 0's side. The guest has so long for all of its introduction. */
    Claim admit(Invitation invitation, Duration limit) throws IOException {
        byte[] challenge = Secrets.newBytes(NONCE_BYTES);
        wire.send(new Note(Note.Kind.HELLO, 0, 0, challenge));
        introductionEnds = OptionalLong.of(System.nanoTime() + limit.toNanos());
        Note join = wire.receive(Wire.STRANGER_LIMIT);
        introductionEnds = OptionalLong.empty();
        waitAtMost(limit.toMillis());
        byte[] claim = Arrays.copyOf(join.data(), CLAIM_BYTES);
        byte[] proof = Arrays.copyOfRange(join.data(), Math.min(CLAIM_BYTES, join.data().length), join.data().length);
        if (!MessageDigest.isEqual(proof, proof(invitation, true, challenge, join.rank(), join.number(), claim))) {
            throw refuse("its GATUN_SECRET is not the same as rank 0's");
        }
        wire.send(
                new Note(Note.Kind.DONE, 0, 0, proof(invitation, false, challenge, join.rank(), join.number(), claim)));
        return new Claim(join.rank(), join.number(), ByteBuffer.wrap(claim).getLong(NONCE_BYTES));
    }

    /** Tells the guest why it cannot join, if it still listens, and gives the same reason as an exception. */
    IOException refuse(String reason) {
        IOException refusal = new IOException(reason);
        try {
            wire.send(new Note(Note.Kind.REFUSED, 0, 0, reason));
        } catch (IOException gone) {
            refusal.addSuppressed(gone);
        }
        return refusal;
    }

    /** Whether a guest that waits for the others, and so has nothing to say, is still there. */
    boolean isWaiting() {
        try {
            waitAtMost(1);
            wire.receive(0);
            return false;
        } catch (SocketTimeoutException silent) {
            return true;
        } catch (IOException gone) {
            return false;
        }
    }

    /** Waits, once the job runs, until the other end leaves it. Returns false if the connection ends first. */
    boolean awaitFarewell() {
        try {
            if (!hasLeft) {
                socket.setSoTimeout(0);
                hasLeft = wire.receive(0).kind() == Note.Kind.LEAVE;
            }
            return hasLeft;
        } catch (IOException gone) {
            return false;
        }
    }

    /** An interrupt would close the socket instead. */
    void sayFarewell() {
        try {
            wire.send(new Note(Note.Kind.LEAVE, Note.ALL));
        } catch (IOException gone) {
            // It has left first.
        }
    }

    private static byte[] proof(
            Invitation invitation, boolean byGuest, byte[] challenge, int rank, int size, byte[] claim) {
        ByteBuffer subject = ByteBuffer.allocate(1 + challenge.length + 2 * Integer.BYTES + claim.length);
        subject.put((byte) (byGuest ? 1 : 0))
                .put(challenge)
                .putInt(rank)
                .putInt(size)
                .put(claim);
        return Secrets.sign(invitation.secretBytes(), "rendezvous", subject.flip());
    }

    @Override
    public void close() {
        CloseHelper.quietClose(socket);
    }
}
