package io.gatun.collectives.direct;

import io.gatun.collectives.Stage;

/** A stage that waits on a {@link Board}. */
abstract class BoardStage implements Stage {
    final Board board;

    BoardStage(Board board) {
        this.board = board;
    }

    @Override
    public final int awaited() {
        return board.awaited;
    }
}
