import static io.gatun.core.data.Datatype.DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import io.gatun.Communicator;
import io.gatun.Gatun;
import io.gatun.core.Request;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.topology.Cartesian;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Heat leaves a square plate whose rim is kept at 0. The ranks form a grid, and each holds a tile of the plate with a halo
 * one point wide, which its four neighbours fill before each step. The start is a wave whose decay is known exactly.
 *
 * <pre>bin/gatun run -n 4 examples/Heat.java [POINTS_PER_SIDE [STEPS]]</pre>
 */
public final class Heat {
    private static final int HALO_TAG = 0;
    private static final double ALLOWED_ERROR = 1e-10;

    private final Communicator world;
    private final Cartesian grid;
    private final int side;
    private final int rowsAbove;
    private final int columnsBefore;
    private final int rows;
    private final int columns;
    private final Datatype rowType;
    private final Datatype columnType;
    private MemorySegment tile;
    private MemorySegment next;

    private Heat(Communicator world, int[] shape, int side, Arena arena) {
        if (side < shape[0]) {
            throw new IllegalArgumentException(side + " points are too few for " + shape[0] + " rows of ranks");
        }
        this.world = world;
        this.side = side;
        grid = new Cartesian(shape, new boolean[2]);
        int[] place = grid.coordinatesOf(world.rank());
        rowsAbove = side * place[0] / shape[0];
        columnsBefore = side * place[1] / shape[1];
        rows = side * (place[0] + 1) / shape[0] - rowsAbove;
        columns = side * (place[1] + 1) / shape[1] - columnsBefore;
        rowType = DOUBLE.contiguous(columns);
        columnType = DOUBLE.vector(rows, 1, offset(1, 0));
        tile = arena.allocate(offset(rows + 2, 0), Double.BYTES);
        next = arena.allocate(tile.byteSize(), Double.BYTES);
        for (int row = 1; row <= rows; row++) {
            for (int column = 1; column <= columns; column++) {
                tile.set(JAVA_DOUBLE, offset(row, column), wave(row, column));
            }
        }
    }

    public static void main(String[] args) {
        int side = args.length > 0 ? Integer.parseInt(args[0]) : 512;
        int steps = args.length > 1 ? Integer.parseInt(args[1]) : 200;
        try (Gatun job = Gatun.init();
                Arena arena = job.newArena()) {
            Communicator world = job.world();
            int[] shape = Cartesian.shapeFor(world.size(), new int[2]);
            Heat heat = new Heat(world, shape, side, arena);
            for (int step = 0; step < steps; step++) {
                heat.fillHalo();
                heat.relax();
            }
            double error = world.allReduce(heat.errorAfter(steps), Op.MAX);
            if (!(error <= ALLOWED_ERROR)) {
                throw new AssertionError("the result is off by " + error);
            }
            if (world.rank() == 0) {
                System.out.printf(
                        "%d steps on %d x %d ranks, largest error %.1e: correct%n", steps, shape[0], shape[1], error);
            }
        }
    }

    /** The tile's own points count from 1, with the halo around them. */
    private long offset(int row, int column) {
        return (row * (columns + 2L) + column) * Double.BYTES;
    }

    private void fillHalo() {
        List<Request> requests = new ArrayList<>();
        requests.addAll(swap(0, -1, rowType, offset(1, 1), offset(0, 1)));
        requests.addAll(swap(0, 1, rowType, offset(rows, 1), offset(rows + 1, 1)));
        requests.addAll(swap(1, -1, columnType, offset(1, 1), offset(1, 0)));
        requests.addAll(swap(1, 1, columnType, offset(1, columns), offset(1, columns + 1)));
        requests.forEach(Request::await);
    }

    /** Past the rim the neighbour is NO_RANK, so nothing moves and the halo stays 0. */
    private List<Request> swap(int dimension, int direction, Datatype type, long edge, long halo) {
        int neighbour = grid.shift(world.rank(), dimension, direction);
        return List.of(
                world.startReceive(tile, halo, 1, type, neighbour, HALO_TAG),
                world.startSend(tile, edge, 1, type, neighbour, HALO_TAG));
    }

    private void relax() {
        for (int row = 1; row <= rows; row++) {
            for (int column = 1; column <= columns; column++) {
                double around = at(row - 1, column) + at(row + 1, column) + at(row, column - 1) + at(row, column + 1);
                next.set(JAVA_DOUBLE, offset(row, column), at(row, column) / 2 + around / 8);
            }
        }
        MemorySegment old = tile;
        tile = next;
        next = old;
    }

    private double at(int row, int column) {
        return tile.get(JAVA_DOUBLE, offset(row, column));
    }

    private double wave(int row, int column) {
        return Math.sin(Math.PI * (rowsAbove + row) / (side + 1))
                * Math.sin(Math.PI * (columnsBefore + column) / (side + 1));
    }

    private double errorAfter(int steps) {
        double decay = Math.pow((1 + Math.cos(Math.PI / (side + 1))) / 2, steps);
        double error = 0;
        for (int row = 1; row <= rows; row++) {
            for (int column = 1; column <= columns; column++) {
                error = Math.max(error, Math.abs(at(row, column) - decay * wave(row, column)));
            }
        }
        return error;
    }
}
