package mpi;

import static mpi.MPIException.ifNull;
import static mpi.MPIException.wrapping;

import io.gatun.Communicator;
import io.gatun.Topologies;
import io.gatun.core.topology.Cartesian;
import io.gatun.core.topology.Graph;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A communicator within one group, which has the collectives. See {@link Comm} for the rules on threads. */
public class Intracomm extends IntracommReductions {
    Intracomm(@Nullable Communicator communicator) {
        super(communicator);
    }

    @Override
    Comm wrap(Communicator duplicate) {
        return new Intracomm(duplicate);
    }

    /** The ranks that pass the same colour, ordered by key. As in MPJ Express, a negative colour is like any other. */
    public Intracomm Split(int color, int key) {
        return new Intracomm(wrapping(() -> {
            Optional<Communicator> natural = communicator().split(color, key);
            Optional<Communicator> negative = communicator().split(~color, key);
            return (color < 0 ? negative : natural).orElseThrow();
        }));
    }

    /** Only the members need to call. Any other process gets a handle whose rank is {@link MPI#UNDEFINED}. */
    public Intracomm Create(Group members) {
        if (ifNull(members, "the group").Rank() == MPI.UNDEFINED) {
            Intracomm outside = new Intracomm(null);
            outside.standOutside(members);
            return outside;
        }
        return new Intracomm(wrapping(
                () -> communicator().createGroup(Group.members(members), 0).orElseThrow()));
    }

    /** A grid of the first ranks, which keep their numbers; null in the others. */
    public @Nullable Cartcomm Create_cart(int[] dims, boolean[] periods, boolean reorder) {
        Cartesian grid = Cartcomm.grid(dims, periods);
        return firstRanks(grid.size()).map(first -> new Cartcomm(first, grid)).orElse(null);
    }

    /** A graph of the first ranks, which keep their numbers; null in the others. */
    public @Nullable Graphcomm Create_graph(int[] index, int[] edges, boolean reorder) {
        Graph graph = Graphcomm.graph(index, edges);
        return firstRanks(graph.size())
                .map(first -> new Graphcomm(first, graph))
                .orElse(null);
    }

    private Optional<Communicator> firstRanks(int ranks) {
        return wrapping(() -> Topologies.firstRanks(communicator(), ranks));
    }

    /** This process's rank in a topology of so many ranks, or {@link MPI#UNDEFINED}. */
    final int rankAmongFirst(int ranks) {
        return wrapping(() -> {
            Topologies.checkFits(ranks, Size());
            return Rank() < ranks ? Rank() : MPI.UNDEFINED;
        });
    }
}
