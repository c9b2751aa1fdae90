import io.gatun.Communicator;
import io.gatun.Gatun;
import java.lang.foreign.MemorySegment;

/**
 * A token goes round the ranks, and each adds its rank to it.
 *
 * <pre>bin/gatun run -n 4 examples/Ring.java</pre>
 */
public final class Ring {
    private static final int TOKEN = 0;

    public static void main(String[] args) {
        try (Gatun job = Gatun.init()) {
            Communicator world = job.world();
            int next = (world.rank() + 1) % world.size();
            int previous = Math.floorMod(world.rank() - 1, world.size());
            long[] sum = {0};
            MemorySegment token = MemorySegment.ofArray(sum);
            if (world.rank() == 0) {
                world.send(token, next, TOKEN);
                world.receive(token, previous, TOKEN);
                if (sum[0] != world.size() * (world.size() - 1L) / 2) {
                    throw new AssertionError("the token came back as " + sum[0]);
                }
                System.out.println("The token passed " + world.size() + " ranks, which add up to " + sum[0]);
            } else {
                world.receive(token, previous, TOKEN);
                sum[0] += world.rank();
                world.send(token, next, TOKEN);
            }
        }
    }
}
