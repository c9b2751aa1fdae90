package io.gatun.core.launch;

import io.gatun.core.bootstrap.Note;
import io.gatun.core.watch.RankView;
import io.gatun.core.watch.RankView.State;
import io.gatun.core.watch.RemoteSurvey;
import java.util.List;
import java.util.function.IntFunction;

/** A supervisor's survey. It answers for the ranks that are not in the job, and has the nodes ask the others. */
final class RollCall extends RemoteSurvey {
    /** Where a rank stands with its job. */
    enum Standing {
        NOT_JOINED(State.ACTIVE, "has not joined the job"),
        JOINED(State.ACTIVE, ""),
        LEFT(State.ENDED, "has closed the job"),
        EXITED(State.ENDED, "has exited");

        final State state;
        final String line;

        Standing(State state, String line) {
            this.state = state;
            this.line = line;
        }
    }

    private final int size;
    private final List<Node> nodes;
    private final IntFunction<Standing> standings;

    RollCall(int size, List<Node> nodes, IntFunction<Standing> standings) {
        super(size);
        this.size = size;
        this.nodes = nodes;
        this.standings = standings;
    }

    @Override
    protected void send(Note question) {
        boolean all = question.rank() == Note.ALL;
        for (int rank = all ? 0 : question.rank(); rank < (all ? size : question.rank() + 1); rank++) {
            Standing standing = standings.apply(rank);
            if (standing != Standing.JOINED) {
                answer(RankView.of(rank, standing.state, standing.line).toNote(question.number()));
            }
        }
        nodes.forEach(node -> node.send(question));
    }
}
