package io.gatun.collectives.direct;

import io.gatun.bindings.linux.NoInline;
import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Buffer;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Stage;
import io.gatun.core.GatunException;
import io.gatun.core.reduce.Reducer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of ranks that share a node, with no messages: they meet on a {@link Board}, made on first use.
 * If any of them cannot map it, all use messages from then on.
 */
public final class Direct implements Algorithm {
    private @Nullable Parts parts;

    /** Whether a reduction's element fits a post, which in a reduce-scatter has one for each rank. */
    private static boolean fits(Collective kind, long unit, int size) {
        return unit <= BoardLayout.MOST_BYTES / (kind.scatters() ? size : 1) - Long.BYTES;
    }

    @Override
    public boolean suits(Call call) {
        return (!call.kind().reduces() || fits(call.kind(), call.unit(), call.size()))
                && call.size() > 1
                && call.team().layout().nodeCount() == 1;
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        if (parts == null) {
            parts = new Parts(new Board(call, schedule), schedule, schedule.reducer(call));
        }
        if (parts.fallback != null) {
            parts.fallback.plan(call, schedule);
        } else {
            schedule.run(parts);
        }
    }

    /** Null until the board is ready. */
    public @Nullable Parts parts() {
        return parts != null && parts.ready ? parts : null;
    }

    /** The length that ranks compare in their posts. */
    static long longestBlock(Call call) {
        long bytes = call.kind() == Collective.REDUCE_SCATTER ? 0 : call.bytes();
        for (int block = 0; call.kind() == Collective.REDUCE_SCATTER && block < call.size(); block++) {
            bytes = Math.max(bytes, call.send().bytesOf(block));
        }
        return bytes;
    }

    static void keepOwn(Call call, Schedule schedule) {
        if (!call.kind().reduces() && !call.send().isAbsent() && !call.receive().isAbsent()) {
            int from = call.kind().scatters() ? call.rank() : 0;
            schedule.copyNow(call.send(), from, call.receive(), call.kind().gathers() ? call.rank() : 0);
        }
    }

    /** The board and what works on it. As a stage, it picks among those for a call of any kind. */
    public static final class Parts implements Stage {
        public final Board board;
        public final PostedExchange exchange;
        public final PostedReduction reduction;
        private final Schedule schedule;
        private final UnequalExchange unequal;
        private final Loans loans;
        private @Nullable Algorithm fallback;
        private boolean ready;
        private boolean lending;
        private boolean ownIsLeft;

        Parts(Board board, Schedule schedule, Reducer reducer) {
            this.board = board;
            this.schedule = schedule;
            exchange = new PostedExchange(board);
            reduction = new PostedReduction(board, reducer);
            unequal = new UnequalExchange(board, schedule);
            loans = new Loans(board, schedule);
        }

        /** Whether this rank offers its buffers, in a call of this {@link Call#bytes()}, given one of them. */
        @NoInline
        public boolean wouldLend(Collective kind, long bytes, MemorySegment buffer) {
            return Loans.isWorthwhile(board, kind, bytes) && board.region.mayLend(buffer);
        }

        /** Whether the call that has begun lends its buffers. */
        public boolean isLending() {
            return lending;
        }

        private static boolean isUnequal(Call call) {
            return !call.isUniform() && !call.kind().reduces();
        }

        @Override
        public void begin(Call call) {
            if (!ready) {
                return;
            }
            board.begin(call, schedule.label());
            Buffer buffer = call.receive().isAbsent() ? call.send() : call.receive();
            lending = !isUnequal(call) && wouldLend(call.kind(), call.bytes(), buffer.data());
            if (lending) {
                loans.begin(call);
            } else if (!isUnequal(call)) {
                beginPosts(call);
            }
        }

        private void beginPosts(Call call) {
            Collective kind = call.kind();
            Buffer send = call.send();
            Buffer receive = call.receive();
            ownIsLeft = false;
            if (kind.reduces()) {
                Reducer _ = schedule.reducer(call);
                reduction.begin(
                        kind,
                        call.root(),
                        send.data(),
                        send.offset(),
                        receive.data(),
                        receive.offset(),
                        longestBlock(call));
                if (!call.isUniform()) {
                    reduction.cutLike(send);
                }
            } else if (kind != Collective.BARRIER) {
                boolean hasOwn = !send.isAbsent() && !receive.isAbsent();
                // A rank that passes its own block of the result as its input has nothing to copy.
                ownIsLeft = hasOwn && (!receive.isPacked() || send.data().equals(receive.data()));
                exchange.bind(
                        send.data(),
                        send.isAbsent() ? 0 : send.offsetOf(0),
                        strideOf(send),
                        send.typeOf(0),
                        receive.data(),
                        receive.isAbsent() ? 0 : receive.offsetOf(0),
                        strideOf(receive),
                        receive.typeOf(0));
                exchange.begin(kind, call.root(), call.bytes(), hasOwn && !ownIsLeft);
            }
        }

        private static long strideOf(Buffer buffer) {
            return buffer.blockCount() > 1 ? buffer.offsetOf(1) - buffer.offsetOf(0) : 0;
        }

        @Override
        public boolean advance(Call call) {
            if (!ready) {
                if (fallback == null && !setUp()) {
                    return false;
                }
                if (fallback != null) {
                    schedule.continueWith(call, fallback);
                    return true;
                }
                begin(call);
            }
            if (lending) {
                boolean over = loans.advance(call);
                if (!over || !loans.declined) {
                    return over;
                }
                lending = false;
                beginPosts(call);
            }
            if (isUnequal(call)) {
                return unequal.advance(call);
            }
            if (!advancePosts(call.kind())) {
                return false;
            }
            if (ownIsLeft) {
                keepOwn(call, schedule);
            }
            return true;
        }

        /** Goes on with a barrier, or with the {@link #exchange} or {@link #reduction} that has begun. */
        public boolean advancePosts(Collective kind) {
            if (kind == Collective.BARRIER) {
                return board.meet();
            }
            long left;
            do {
                left = kind.reduces() ? reduction.step() : exchange.step();
            } while (left > 0);
            return left == 0;
        }

        @Override
        public void end() {
            exchange.release();
            reduction.release();
        }

        /** Returns whether the board is ready, or all ranks know that there will be none. */
        private boolean setUp() {
            try {
                ready = board.isReady();
                return ready;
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
            return board.awaited();
        }
    }
}
