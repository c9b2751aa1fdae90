package io.gatun.collectives;

import io.gatun.collectives.direct.Posts;
import io.gatun.core.Steps;
import io.gatun.core.Task;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A small blocking collective on one node, checked and planned. Programs repeat their calls, and those steps take longer
 * than the collective, so it serves every later call of the same shape: the same arguments but for the memory.
 * It outlives its call, so it takes only arguments that it {@linkplain #mayKeep may keep}.
 */
@SuppressWarnings("ReferenceEquality") // It is only a cache: an equal argument is merely planned again.
final class Shortcut implements Steps {
    /** The next older one in its bucket of {@link Shortcuts}. */
    @Nullable
    Shortcut older;

    private final Sequencer sequencer;
    private final Algorithms.Chosen direct;
    private final Posts posts;
    private final Call call;
    private final Task task;
    private final Binding send = new Binding();
    private final Binding receive = new Binding();
    private @Nullable Object detail;
    private long signature;
    private boolean begun;
    private boolean exchanged;

    /** The shape of one of the user's buffers, and how the call's view follows from where it lies. */
    private static final class Binding {
        long count;

        @Nullable
        Object layout;

        boolean inPlace;

        long shift;

        void remember(MemorySegment data, long count, Object layout) {
            this.count = count;
            this.layout = layout;
            inPlace = Collectives.isInPlace(data);
        }

        boolean is(MemorySegment data, long count, Object layout) {
            return this.count == count && this.layout == layout && inPlace == Collectives.isInPlace(data);
        }

        void measure(Buffer view, long offset) {
            shift = view.offset() - offset;
        }

        void bind(Buffer view, MemorySegment data, long offset, boolean written) {
            if (!view.isAbsent()) {
                Arguments.checkUsable(data, written);
                view.moveTo(data, offset + shift);
                view.checkFits();
            }
        }
    }

    Shortcut(Sequencer sequencer, Algorithms.Chosen direct, Posts posts) {
        this.sequencer = sequencer;
        this.direct = direct;
        this.posts = posts;
        call = sequencer.newArguments().call;
        task = sequencer.channel.newTask(this);
    }

    /** Whether an argument holds no datatype or operation of the user's, which may be large. */
    static boolean mayKeep(@Nullable Object argument) {
        if (argument instanceof Datatype type) {
            return type.isPredefined();
        }
        if (argument instanceof Blocks blocks) {
            for (Datatype type : blocks.types) {
                if (!mayKeep(type)) {
                    return false;
                }
            }
        }
        return !(argument instanceof Op op) || op.isBuiltIn();
    }

    /** Returns false if the call is not one for a shortcut. Otherwise say next what its arguments were. */
    boolean plan(Call checked) {
        if (!direct.algorithm().suits(checked)) {
            return false;
        }
        call.set(checked);
        signature = Signature.of(call, direct.hash());
        boolean planned = false;
        try {
            planned = posts.plan(call);
            return planned;
        } finally {
            if (!planned) {
                call.release();
            }
        }
    }

    void remember(
            @Nullable Object detail,
            MemorySegment sendData,
            long sendOffset,
            long sendCount,
            Object sendLayout,
            MemorySegment receiveData,
            long receiveOffset,
            long receiveCount,
            Object receiveLayout) {
        this.detail = detail;
        send.remember(sendData, sendCount, sendLayout);
        receive.remember(receiveData, receiveCount, receiveLayout);
        send.measure(call.send, send.inPlace ? receiveOffset : sendOffset);
        receive.measure(call.receive, receiveOffset);
    }

    boolean serves(
            int root,
            @Nullable Object detail,
            MemorySegment sendData,
            long sendCount,
            Object sendLayout,
            MemorySegment receiveData,
            long receiveCount,
            Object receiveLayout) {
        return call.root == root
                && this.detail == detail
                && send.is(sendData, sendCount, sendLayout)
                && receive.is(receiveData, receiveCount, receiveLayout);
    }

    /** Checks this call's memory, and runs on it. */
    void run(MemorySegment sendData, long sendOffset, MemorySegment receiveData, long receiveOffset) {
        try {
            boolean inPlace = send.inPlace;
            receive.bind(call.receive, receiveData, receiveOffset, true);
            send.bind(call.send, inPlace ? receiveData : sendData, inPlace ? receiveOffset : sendOffset, false);
            call.checkOperands();
            begun = false;
            exchanged = false;
            sequencer.block(task);
        } finally {
            call.forget();
        }
    }

    @Override
    public boolean advance() {
        try {
            if (!begun) {
                begun = true;
                sequencer.enter(call, direct, signature);
                posts.begin(call);
            }
            exchanged = exchanged || posts.advance(call);
            return exchanged && sequencer.settle();
        } catch (RuntimeException | Error e) {
            if (sequencer.fail(call, e)) {
                throw e;
            }
            return false;
        }
    }

    @Override
    public void stalled(long waitedNanos) {
        sequencer.stalled(call, awaited(), waitedNanos);
    }

    @Override
    public int awaited() {
        return exchanged ? sequencer.awaited() : posts.awaited();
    }

    @Override
    public long bytes() {
        return call.bytes;
    }

    @Override
    public String name() {
        return call.kind.toString();
    }
}
