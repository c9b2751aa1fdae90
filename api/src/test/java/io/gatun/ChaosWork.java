package io.gatun;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.ProcessId;
import io.gatun.core.Request;
import io.gatun.core.Verdict;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;

/**
 * One rank of a program that outlives its other ranks: it makes random calls on random memory and checks every result.
 * After a failure it overwrites its buffers at once, as a program may, and shrinks.
 */
final class ChaosWork {
    private static final long SUCCEEDED = 1;
    private static final long GO_ON = 2;
    private static final int CALLS_PER_AGREEMENT = 6;
    private static final int KINDS_OF_CALL = 11;

    private final long seed;
    private final int mostInts;
    private final Consumer<String> log;
    private final SplittableRandom own;
    private Communicator ranks;
    private List<MemorySegment> memory;
    private MemorySegment out;
    private MemorySegment in;

    /** Logs each failure, and "with" and the ranks that are left whenever a round of calls first works with them. */
    ChaosWork(Communicator world, long seed, int mostInts, Consumer<String> log) {
        this.seed = seed;
        this.mostInts = mostInts;
        this.log = log;
        ranks = world;
        own = new SplittableRandom(31 * seed + world.rank());
    }

    /** Runs until some rank has had enough, and returns the ranks that are left. */
    List<Integer> run(BooleanSupplier enough) {
        long bytes = 8L * mostInts;
        try (Arena library = ranks.channel().newArena();
                Arena confined = Arena.ofConfined()) {
            MemorySegment shared = library.allocate(bytes, Integer.BYTES);
            MemorySegment array = MemorySegment.ofArray(new int[2 * mostInts]);
            memory = List.of(shared, shared, array, confined.allocate(bytes, Integer.BYTES));
            boolean announced = false;
            for (long round = 0; ; round++) {
                boolean succeeded = attempt(new SplittableRandom(seed * 1_000_003 + round));
                Verdict verdict = ranks.agree((succeeded ? SUCCEEDED : 0) | (enough.getAsBoolean() ? 0 : GO_ON));
                if (verdict.failed().size() > 0) {
                    Communicator survivors = ranks.shrink();
                    ranks.close();
                    ranks = survivors;
                    announced = false;
                } else if ((verdict.flags() & SUCCEEDED) == 0) {
                    throw new AssertionError("a call failed, though no rank is missing");
                } else if ((verdict.flags() & GO_ON) == 0) {
                    return members();
                } else if (!announced) {
                    log.accept("with " + members());
                    announced = true;
                }
            }
        }
    }

    private List<Integer> members() {
        return ranks.group().members().stream().map(ProcessId::rank).toList();
    }

    private boolean attempt(SplittableRandom common) {
        try {
            for (int call = 0; call < CALLS_PER_AGREEMENT; call++) {
                call(common);
            }
            return true;
        } catch (GatunException e) {
            if (e.kind() != Kind.PEER && e.kind() != Kind.REVOKED) {
                throw e;
            }
            out.fill((byte) 0x5a);
            log.accept("heard " + e.getMessage());
            ranks.revoke();
            return false;
        }
    }

    private void call(SplittableRandom common) {
        int size = ranks.size();
        int rank = ranks.rank();
        int most = mostInts / size;
        int count = common.nextInt(3) == 0 ? most : (int) Math.pow(most, common.nextDouble());
        int root = common.nextInt(size);
        int salt = common.nextInt();
        int tag = salt >>> 1;
        int to = (rank + root) % size;
        int from = (rank + size - root) % size;
        // Ranks often choose alike, since some algorithms need library memory in all of them.
        SplittableRandom chooser = common.nextBoolean() ? common.split() : own;
        out = memory.get(chooser.nextInt(memory.size())).asSlice(0, 4L * count * size);
        in = memory.get(chooser.nextInt(memory.size())).asSlice(4L * mostInts, out.byteSize());
        for (int i = 0; i < count * size; i++) {
            out.setAtIndex(JAVA_INT_UNALIGNED, i, value(salt, rank, i));
        }
        MemorySegment outBlock = out.asSlice(0, 4L * count);
        MemorySegment inBlock = in.asSlice(0, 4L * count);
        IntUnaryOperator sum = i -> size * value(salt, 0, i) + value(0, 1, 0) * (size * (size - 1) / 2);
        switch (common.nextInt(KINDS_OF_CALL)) {
            case 0 -> {
                ranks.sendReceive(out, to, in, common.nextBoolean() ? from : Communicator.ANY_SOURCE, tag);
                check("sendReceive", in, i -> value(salt, from, i));
            }
            case 1 -> {
                Request.awaitAll(ranks.startReceive(in, from, tag), ranks.startSend(out, to, tag));
                check("requests", in, i -> value(salt, from, i));
            }
            case 2 -> {
                if (rank != root) {
                    ranks.send(out, root, tag);
                }
                for (int left = size - 1; rank == root && left > 0; left--) {
                    int source = ranks.probe(Communicator.ANY_SOURCE, tag).source();
                    ranks.receive(in, source, tag);
                    check("probe", in, i -> value(salt, source, i));
                }
            }
            case 3 -> ranks.barrier();
            case 4 -> {
                ranks.broadcast(out, root);
                check("broadcast", out, i -> value(salt, root, i));
            }
            case 5 -> {
                ranks.allReduce(out, in, Datatype.INT, Op.SUM);
                check("allReduce", in, sum);
            }
            case 6 -> {
                ranks.nonblocking().allReduce(out, in, Datatype.INT, Op.SUM).await();
                check("non-blocking allReduce", in, sum);
            }
            case 7 -> {
                ranks.allGather(outBlock, in);
                check("allGather", in, i -> value(salt, i / count, i % count));
            }
            case 8 -> {
                ranks.allToAll(out, in);
                check("allToAll", in, i -> value(salt, i / count, rank * count + i % count));
            }
            case 9 -> {
                ranks.scatter(out, inBlock, root);
                check("scatter", inBlock, i -> value(salt, root, rank * count + i));
            }
            default -> {
                ranks.reduce(out, in, Datatype.INT, Op.SUM, root);
                check("reduce", rank == root ? in : MemorySegment.NULL, sum);
            }
        }
    }

    private static int value(int salt, int rank, int index) {
        return salt + 1_000_003 * rank + 7 * index;
    }

    private void check(String call, MemorySegment result, IntUnaryOperator expected) {
        for (int i = 0; i < result.byteSize() / Integer.BYTES; i++) {
            int got = result.getAtIndex(JAVA_INT_UNALIGNED, i);
            if (got != expected.applyAsInt(i)) {
                throw new AssertionError("%s of %d bytes gave %s the value %x at %d, not %x"
                        .formatted(call, result.byteSize(), ranks, got, i, expected.applyAsInt(i)));
            }
        }
    }
}
