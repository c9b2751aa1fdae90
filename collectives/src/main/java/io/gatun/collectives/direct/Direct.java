package io.gatun.collectives.direct;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Stage;
import io.gatun.core.GatunException;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of ranks that share a node, with no messages: they meet on a {@link Board}, made on first use.
 * If any of them cannot map it, all use messages from then on.
 */
public final class Direct implements Algorithm {
    private @Nullable Dispatch dispatch;

    @Override
    public boolean suits(Call call) {
        boolean elementsFit = !call.kind().reduces() || call.unit() <= Board.MOST_BYTES;
        return elementsFit && call.size() > 1 && call.team().layout().nodeCount() == 1;
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        if (dispatch == null) {
            dispatch = new Dispatch(new Board(call.team().openChannel(), schedule), schedule);
        }
        if (dispatch.fallback != null) {
            dispatch.fallback.plan(call, schedule);
        } else {
            schedule.run(dispatch);
        }
    }

    /** Room for a plan that needs no schedule, once the board is ready. */
    public @Nullable Posts newPosts() {
        return dispatch == null || dispatch.way == Way.SET_UP ? null : new Posts(dispatch.board, dispatch.schedule);
    }

    private enum Way {
        SET_UP,
        POSTS,
        PUSH,
        PULL,
        SLICES
    }

    /** Picks the way only once the board is ready, since that depends on whether the node is crowded. */
    private static final class Dispatch implements Stage {
        private final Board board;
        private final Schedule schedule;
        private final Posts posts;
        private final DirectPush push;
        private final DirectPull pull;
        private final SlicedReduction slices;
        private Way way = Way.SET_UP;
        private @Nullable Algorithm fallback;

        Dispatch(Board board, Schedule schedule) {
            this.board = board;
            this.schedule = schedule;
            posts = new Posts(board, schedule);
            push = new DirectPush(board, schedule);
            pull = new DirectPull(board, schedule);
            slices = new SlicedReduction(board, schedule);
        }

        @Override
        public void begin(Call call) {
            if (way != Way.SET_UP) {
                choose(call);
            }
        }

        private void choose(Call call) {
            if (Posts.isLarge(board, call)) {
                beginLarge(call);
            } else {
                way = Way.POSTS;
                boolean _ = posts.plan(call); // It runs once, and the schedule has packed a reduction's buffers.
                posts.begin(call);
            }
        }

        private void beginLarge(Call call) {
            if (call.kind().reduces()) {
                way = Way.SLICES;
                slices.begin();
            } else if (DirectPull.suits(board, call)) {
                way = Way.PULL;
                pull.begin(call);
            } else {
                way = Way.PUSH;
                push.begin(call);
            }
        }

        @Override
        public boolean advance(Call call) {
            if (way == Way.SET_UP) {
                if (fallback == null && !setUp()) {
                    return false;
                }
                if (fallback != null) {
                    schedule.continueWith(call, fallback);
                    return true;
                }
                choose(call);
            }
            if (way == Way.POSTS) {
                boolean done = posts.advance(call);
                if (!done || !posts.needsSecondStep()) {
                    return done;
                }
                beginLarge(call);
            }
            return way == Way.PUSH ? push.advance(call) : way == Way.PULL ? pull.advance(call) : slices.advance(call);
        }

        /** Returns whether the board is ready, or all ranks know that there will be none. */
        private boolean setUp() {
            try {
                return board.isReady();
            } catch (GatunException e) {
                if (!board.region.isRefused()) {
                    throw e;
                }
                fallback = new WithoutBoard();
                return true;
            }
        }

        @Override
        public int awaited() {
            return board.awaited;
        }
    }
}
