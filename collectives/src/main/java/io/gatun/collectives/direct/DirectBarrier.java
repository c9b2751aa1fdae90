package io.gatun.collectives.direct;

import io.gatun.collectives.Call;

/** Each rank sets its flag and looks at all others. One round suits crowded cores too: no rank must run twice. */
final class DirectBarrier {
    private final Board board;
    private boolean posted;
    private int next;

    DirectBarrier(Board board) {
        this.board = board;
    }

    void begin() {
        board.beginMutual(0);
        posted = false;
        next = 0;
    }

    boolean advance(Call call) {
        if (!posted) {
            if (board.reserve(0) == Board.NO_ROOM) {
                return false;
            }
            board.post(0, 0);
            posted = true;
        }
        for (; next < board.size; next++) {
            if (next != board.rank && !board.hasPosted(call, next, 0)) {
                return false;
            }
        }
        board.finish();
        return true;
    }
}
