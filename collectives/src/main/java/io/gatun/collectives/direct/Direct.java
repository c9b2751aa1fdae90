package io.gatun.collectives.direct;

import io.gatun.collectives.Algorithm;
import io.gatun.collectives.Call;
import io.gatun.collectives.Collective;
import io.gatun.collectives.Schedule;
import io.gatun.collectives.Stage;
import org.jspecify.annotations.Nullable;

/** The collectives of ranks that share a node, with no messages: they meet on a {@link Board}, made on first use. */
public final class Direct implements Algorithm {
    private @Nullable Stages stages;

    private static final class Stages implements Stage {
        final Board board;
        final DirectBarrier barrier;
        final DirectExchange exchange;
        final PostedReduction posted;
        final SlicedReduction sliced;
        boolean ready;

        Stages(Board board, Schedule schedule) {
            this.board = board;
            barrier = new DirectBarrier(board);
            exchange = new DirectExchange(board, schedule);
            posted = new PostedReduction(board, schedule);
            sliced = new SlicedReduction(board, schedule, posted);
        }

        @Override
        public void begin(Call call) {}

        @Override
        public boolean advance(Call call) {
            ready = board.isReady();
            return ready;
        }
    }

    @Override
    public boolean suits(Call call) {
        boolean elementsFit = !call.kind().reduces() || call.unit() <= Board.MOST_BYTES;
        return elementsFit && call.size() > 1 && call.team().layout().nodeCount() == 1;
    }

    @Override
    public void plan(Call call, Schedule schedule) {
        Stages stages = this.stages;
        if (stages == null || !stages.ready) {
            stages = setUp(call, schedule);
        }
        if (call.kind() == Collective.BARRIER) {
            schedule.run(stages.barrier);
        } else if (!call.kind().reduces()) {
            schedule.run(stages.exchange);
        } else {
            schedule.run(SlicedReduction.isWorthwhile(call) ? stages.sliced : stages.posted);
        }
    }

    private Stages setUp(Call call, Schedule schedule) {
        if (stages == null) {
            stages = new Stages(new Board(call.team().openChannel(), schedule), schedule);
        }
        schedule.run(stages);
        return stages;
    }
}
