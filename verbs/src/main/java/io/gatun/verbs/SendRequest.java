package io.gatun.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.rdma.WorkLayout.Send;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** Anything that goes on a send queue. It starts as an empty, signalled send. For one thread at a time. */
public final class SendRequest extends WorkRequest<SendRequest> {
    static final ValueLayout.OfInt NETWORK_INT = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

    private int opcode = Send.SEND;
    private int flags;

    /** A request with room for one buffer. */
    public SendRequest() {
        this(1);
    }

    public SendRequest(int maxBuffers) {
        super(Send.BYTES, maxBuffers);
        memory.set(JAVA_INT, Send.OPCODE, opcode);
        signalled(true);
    }

    /** Sends the buffers into the peer's next receive. */
    public SendRequest send() {
        return opcode(Send.SEND);
    }

    /** As {@link #send()}, with a number that the peer finds in its completion. */
    public SendRequest sendWithImmediate(int immediate) {
        memory.set(NETWORK_INT, Send.IMMEDIATE, immediate);
        return opcode(Send.SEND_WITH_IMMEDIATE);
    }

    /** Writes the buffers into the peer's memory, without telling the peer. */
    public SendRequest write(long remoteAddress, int remoteKey) {
        return remote(Send.WRITE, remoteAddress, remoteKey);
    }

    /** As {@link #write}, and then completes the peer's next receive with the number. */
    public SendRequest writeWithImmediate(long remoteAddress, int remoteKey, int immediate) {
        memory.set(NETWORK_INT, Send.IMMEDIATE, immediate);
        return remote(Send.WRITE_WITH_IMMEDIATE, remoteAddress, remoteKey);
    }

    /** Fills the buffers from the peer's memory. They need {@link Access#LOCAL_WRITE}; on iWARP, remote write. */
    public SendRequest read(long remoteAddress, int remoteKey) {
        return remote(Send.READ, remoteAddress, remoteKey);
    }

    /** Adds to an aligned {@code long} of the peer, and puts its previous value in a buffer of 8 bytes. */
    public SendRequest fetchAdd(long remoteAddress, int remoteKey, long addend) {
        return atomic(Send.FETCH_ADD, remoteAddress, remoteKey, addend, 0);
    }

    /** Sets an aligned {@code long} of the peer if it is as expected, and puts its previous value in 8 bytes. */
    public SendRequest compareSwap(long remoteAddress, int remoteKey, long expected, long value) {
        return atomic(Send.COMPARE_SWAP, remoteAddress, remoteKey, expected, value);
    }

    /**
     * Whether success makes a completion. An unsignalled request keeps its place in the queue until the completion of a
     * later one has been polled.
     */
    public SendRequest signalled(boolean on) {
        return flag(Send.SIGNALLED, on);
    }

    /** Whether the post copies the bytes of a send or write, up to {@link QueueSizes#inlineBytes()}, freeing them. */
    public SendRequest inline(boolean on) {
        return flag(Send.INLINE, on);
    }

    /** Whether it starts only after earlier reads and atomics have ended. */
    public SendRequest fenced(boolean on) {
        return flag(Send.FENCED, on);
    }

    /** Whether its receive wakes a peer that asked to hear of solicited completions only. */
    public SendRequest solicited(boolean on) {
        return flag(Send.SOLICITED, on);
    }

    @Override
    void check(ProtectionDomain domain, int maxBuffers, int maxInlineBytes) {
        super.check(domain, maxBuffers, maxInlineBytes);
        boolean atomic = opcode == Send.FETCH_ADD || opcode == Send.COMPARE_SWAP;
        if (atomic) {
            Checks.range("the length of an atomic's buffer", bytes(), Long.BYTES, Long.BYTES);
        }
        if ((flags & Send.INLINE) != 0) {
            if (atomic || opcode == Send.READ) {
                throw new GatunException(Kind.ARGUMENT, "a read or an atomic cannot be inline");
            }
            Checks.range("the length of an inline request", bytes(), 0, maxInlineBytes);
        }
    }

    private SendRequest remote(int code, long remoteAddress, int remoteKey) {
        memory.set(JAVA_LONG, Send.REMOTE_ADDRESS, remoteAddress);
        memory.set(JAVA_INT, Send.REMOTE_KEY, remoteKey);
        return opcode(code);
    }

    private SendRequest atomic(int code, long remoteAddress, int remoteKey, long operand, long swap) {
        if (remoteAddress % Long.BYTES != 0) {
            throw new GatunException(
                    Kind.ARGUMENT, "an atomic's address must be a multiple of 8, not 0x%x".formatted(remoteAddress));
        }
        memory.set(JAVA_LONG, Send.ATOMIC_ADDRESS, remoteAddress);
        memory.set(JAVA_LONG, Send.ATOMIC_OPERAND, operand);
        memory.set(JAVA_LONG, Send.ATOMIC_SWAP, swap);
        memory.set(JAVA_INT, Send.ATOMIC_KEY, remoteKey);
        return opcode(code);
    }

    private SendRequest opcode(int code) {
        if (code != opcode) {
            opcode = code;
            memory.set(JAVA_INT, Send.OPCODE, code);
        }
        return this;
    }

    private SendRequest flag(int flag, boolean on) {
        int changed = on ? flags | flag : flags & ~flag;
        if (changed != flags) {
            flags = changed;
            memory.set(JAVA_INT, Send.FLAGS, changed);
        }
        return this;
    }
}
