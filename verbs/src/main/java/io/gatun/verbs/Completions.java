package io.gatun.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.bindings.rdma.WorkLayout.Completion;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Reusable room for the result of {@link CompletionQueue#poll}. For one thread at a time; it needs no closing. Of a
 * failed completion, only the id, the status and the queue pair's number mean anything.
 */
public final class Completions {
    /** What a successful request did. */
    public enum Operation {
        SEND,
        WRITE,
        READ,
        FETCH_ADD,
        COMPARE_SWAP,
        RECEIVE,
        /** A peer's write with an immediate used up a receive, whose buffers it left alone. */
        RECEIVE_OF_WRITE
    }

    private static final int MAX_CAPACITY = 1 << 20;

    final long address;
    int count;
    private final MemorySegment entries;
    private final int capacity;

    public Completions(int capacity) {
        Checks.range("the capacity", capacity, 1, MAX_CAPACITY);
        this.capacity = capacity;
        entries = Arena.ofAuto().allocate(capacity * Completion.BYTES, Long.BYTES);
        address = entries.address();
    }

    public int capacity() {
        return capacity;
    }

    /** How many the last poll found. */
    public int count() {
        return count;
    }

    /** The id that the request had when it was posted. */
    public long id(int index) {
        return entries.get(JAVA_LONG, start(index) + Completion.ID);
    }

    public boolean succeeded(int index) {
        return field(index, Completion.STATUS) == 0;
    }

    public CompletionStatus status(int index) {
        return CompletionStatus.of(field(index, Completion.STATUS));
    }

    /** The status, with the vendor's own code for it. */
    public String describe(int index) {
        return "%s (vendor error 0x%x)".formatted(status(index), field(index, Completion.VENDOR_ERROR));
    }

    /** Throws if the request failed. */
    public void check(int index) {
        if (!succeeded(index)) {
            throw new GatunException(
                    Kind.PEER,
                    "work request %d of queue pair %d ended in %s"
                            .formatted(id(index), queuePairNumber(index), describe(index)));
        }
    }

    /** Throws if the request failed, since the adapter then does not tell. */
    public Operation operation(int index) {
        check(index);
        int code = field(index, Completion.OPCODE);
        if (code == Completion.RECEIVE) {
            return Operation.RECEIVE;
        } else if (code == Completion.SEND) {
            return Operation.SEND;
        } else if (code == Completion.WRITE) {
            return Operation.WRITE;
        } else if (code == Completion.READ) {
            return Operation.READ;
        } else if (code == Completion.FETCH_ADD) {
            return Operation.FETCH_ADD;
        }
        return code == Completion.COMPARE_SWAP ? Operation.COMPARE_SWAP : Operation.RECEIVE_OF_WRITE;
    }

    /** How many bytes a receive, a read or a peer's write with an immediate brought. */
    public long bytes(int index) {
        return Integer.toUnsignedLong(field(index, Completion.LENGTH));
    }

    public boolean hasImmediate(int index) {
        return (field(index, Completion.FLAGS) & Completion.HAS_IMMEDIATE) != 0;
    }

    /** The sender's immediate, if {@link #hasImmediate}. */
    public int immediate(int index) {
        return entries.get(SendRequest.NETWORK_INT, start(index) + Completion.IMMEDIATE);
    }

    /** The {@link QueuePair#number()} of the local queue pair. */
    public int queuePairNumber(int index) {
        return field(index, Completion.QUEUE_PAIR);
    }

    private int field(int index, long offset) {
        return entries.get(JAVA_INT, start(index) + offset);
    }

    private long start(int index) {
        Checks.range("the index of a completion", index, 0, count - 1L);
        return index * Completion.BYTES;
    }
}
