package io.gatun.collectives.direct;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Stage;
import org.jspecify.annotations.Nullable;

/** The collectives of ranks that share a node, with no messages: they meet on a {@link Board}, made on first use. */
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
        schedule.run(dispatch);
    }

    /** A quicker way for the smallest calls, once the board is ready. */
    public @Nullable SmallCall newSmallCall() {
        return dispatch == null || dispatch.way == Dispatch.SET_UP ? null : new SmallCall(dispatch.board);
    }

    /** Picks the way only once the board is ready, since that depends on whether the node is crowded. */
    private static final class Dispatch implements Stage {
        private static final int SET_UP = 0;
        private static final int BARRIER = 1;
        private static final int EXCHANGE = 2;
        private static final int PUSH = 3;
        private static final int POSTED = 4;
        private static final int SLICED = 5;
        private static final int NEIGHBORS = 6;

        private final Board board;
        private final DirectBarrier barrier;
        private final DirectExchange exchange;
        private final DirectPush push;
        private final PostedReduction posted;
        private final SlicedReduction sliced;
        private final DirectNeighbors neighbors;
        private int way = SET_UP;

        Dispatch(Board board, Schedule schedule) {
            this.board = board;
            barrier = new DirectBarrier(board);
            exchange = new DirectExchange(board, schedule);
            push = new DirectPush(board, schedule);
            posted = new PostedReduction(board, schedule);
            sliced = new SlicedReduction(board, schedule, posted);
            neighbors = new DirectNeighbors(board, schedule);
        }

        @Override
        public void begin(Call call) {
            if (way != SET_UP) {
                choose(call);
            }
        }

        private void choose(Call call) {
            if (call.kind() == Collective.BARRIER) {
                way = BARRIER;
                barrier.begin();
            } else if (call.kind() == Collective.NEIGHBOR_ALL_GATHER || call.kind() == Collective.NEIGHBOR_ALL_TO_ALL) {
                way = NEIGHBORS;
                neighbors.begin();
            } else if (call.kind().reduces() && SlicedReduction.isWorthwhile(board, call)) {
                way = SLICED;
                sliced.begin();
            } else if (call.kind().reduces()) {
                way = POSTED;
                posted.begin(call);
            } else if (call.isUniform() && call.bytes() >= DirectPush.leastBytes(board, call)) {
                way = PUSH;
                push.begin(call);
            } else {
                way = EXCHANGE;
                exchange.begin(call);
            }
        }

        @Override
        public boolean advance(Call call) {
            return switch (way) {
                case BARRIER -> barrier.advance(call);
                case EXCHANGE -> exchange.advance(call) && (!exchange.leavesLargeBlocks() || pushTheRest(call));
                case PUSH -> push.advance(call);
                case POSTED -> posted.advance(call);
                case SLICED -> sliced.advance(call);
                case NEIGHBORS -> neighbors.advance(call);
                default -> board.isReady() && startFirst(call);
            };
        }

        private boolean startFirst(Call call) {
            choose(call);
            return advance(call);
        }

        private boolean pushTheRest(Call call) {
            if (!exchange.hasLargeBlocks()) { // Other ranks may have some, so the step still counts.
                board.begin();
                board.finish();
                return true;
            }
            way = PUSH;
            push.begin(call);
            return push.advance(call);
        }

        @Override
        public int awaited() {
            return board.awaited;
        }
    }
}
