package io.gatun.collectives.direct;

import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Stage;

/** The part of a direct collective that travels in posts: all of a small one. Once planned, it can run many times. */
public final class Posts implements Stage {
    private final Board board;
    private final PostedExchange exchange;
    private final PostedReduction reduction;
    private boolean reduces;
    private boolean hasSecondStep;
    private long mostPosted;

    Posts(Board board, Schedule schedule) {
        this.board = board;
        exchange = new PostedExchange(board, schedule);
        reduction = new PostedReduction(board, schedule);
    }

    /** Whether all ranks know the call to be too large for posts. */
    static boolean isLarge(Board board, Call call) {
        return call.kind().reduces()
                ? SlicedReduction.isWorthwhile(board, call)
                : call.isUniform() && call.bytes() >= board.leastLargeBytes(call);
    }

    /** Returns whether the plan can be used again, for calls that differ only in where their buffers lie. */
    public boolean plan(Call call) {
        if (isLarge(board, call)) {
            return false;
        }
        reduces = call.kind().reduces();
        if (reduces) {
            hasSecondStep = false;
            return call.send().isPacked() && call.receive().isPacked() && reduction.plan(call);
        }
        exchange.plan(call);
        hasSecondStep = !call.isUniform() && !call.kind().isAmongNeighbors();
        mostPosted = exchange.mostPosted(call);
        return !exchange.hasLargeBlocks();
    }

    /** Whether this rank has a part in the second step, which the caller must then take. */
    boolean needsSecondStep() {
        return hasSecondStep && exchange.hasLargeBlocks();
    }

    @Override
    public void begin(Call call) {
        if (reduces) {
            reduction.begin();
        } else {
            exchange.begin();
        }
    }

    @Override
    public boolean advance(Call call) {
        if (reduces) {
            return reduction.advance(call);
        }
        if (!exchange.advance(call)) {
            return false;
        }
        if (hasSecondStep && !exchange.hasLargeBlocks()) {
            board.begin(); // Other ranks may have large blocks, so the step still counts.
        }
        board.finishPosts(mostPosted);
        return true;
    }

    @Override
    public int awaited() {
        return board.awaited;
    }
}
