package io.gatun.collectives;

import static io.gatun.collectives.Collectives.IN_PLACE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.gatun.core.Channel;
import io.gatun.core.Group;
import io.gatun.core.Task;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;

/**
 * One collective call, checked against a sequential reference. The seed picks what all ranks share: the manner, in place
 * or not, equal blocks or not, and the operation. Each rank picks its own memory and layouts.
 */
public final class Trial {
    /** Composes maps x -> ax + b, with a and b in the halves of a long. No two orders give the same result. */
    private static final Op COMPOSE = Op.ordered((left, right, count, type) -> {
        for (long at = 0; at < count * type.extent(); at += type.extent()) {
            right.set(JAVA_LONG, at, compose(left.get(JAVA_LONG, at), right.get(JAVA_LONG, at)));
        }
    });

    private static final Datatype[] LAYOUTS = {
        Datatype.LONG, Datatype.LONG, Datatype.LONG, Datatype.LONG.resized(0, 24), Datatype.LONG.byteSwapped()
    };

    private final BlockingCollectives world;
    private final Channel channel;
    private final Collective kind;
    private final int root;
    private final int count;
    private final long seed;
    private final int manner;
    private final boolean ordered;
    private final boolean unequal;
    private final boolean inPlace;
    private final boolean plain;
    private final SplittableRandom own;
    private final int rank;
    private final int peers;
    private final boolean inter;
    private final boolean isRoot;
    private int round;

    public Trial(BlockingCollectives world, Channel channel, Collective kind, int root, int count, long seed) {
        this.world = world;
        this.channel = channel;
        this.kind = kind;
        this.root = root;
        this.count = count;
        this.seed = seed;
        rank = channel.rank();
        peers = channel.remoteGroup().size();
        inter = channel.remoteGroup().rankOf(channel.self()) == Group.ABSENT;
        isRoot = root == (inter ? Collectives.ROOT : rank);
        SplittableRandom shared = new SplittableRandom(seed);
        manner = shared.nextInt(4);
        ordered = shared.nextInt(3) == 0;
        unequal = shared.nextInt(3) == 0 && (kind.gathers() || kind.scatters()) && !(kind.reduces() && inter);
        inPlace = shared.nextInt(3) == 0 && !inter && (isRoot || !kind.hasRoot());
        plain = shared.nextInt(3) == 0;
        own = new SplittableRandom(seed + 1L + id(rank));
    }

    private static long compose(long first, long second) {
        int a = (int) (first >> 32) | 1;
        int c = (int) (second >> 32) | 1;
        return (((long) a * c) << 32) | Integer.toUnsignedLong(c * (int) first + (int) second);
    }

    private int id(int localRank) {
        return channel.group().member(localRank).rank();
    }

    private int peerId(int peer) {
        return channel.remoteGroup().member(peer).rank();
    }

    private long value(int from, int block, int index) {
        long bits = (seed + round + from * 0x1_0000_0001L + block * 0x10_0000L + index * 977L) * 0x9e37_79b9_7f4a_7c15L;
        return bits ^ bits >>> 29;
    }

    /** How many elements go between two processes; the same both ways, as an all-to-all in place needs. */
    private int countBetween(int a, int b) {
        return unequal ? count * Math.floorMod(a + b + seed, 4) / 2 : count;
    }

    /** Blocks of longs in some memory and layout, with gaps that must stay as they are. */
    private final class Memory {
        final Datatype type = LAYOUTS[plain ? 0 : own.nextInt(LAYOUTS.length)];
        final long offset = 8L * own.nextInt(3);
        final long[] counts;
        final long[] displacements;
        final MemorySegment data;
        final MemorySegment expected;

        Memory(Arena confined, int blocks, IntUnaryOperator countOf) {
            counts = new long[blocks];
            displacements = new long[blocks];
            boolean scattered = unequal && blocks > 1 && !kind.reduces() && own.nextBoolean();
            long end = 0;
            for (int i = 0; i < blocks; i++) {
                int block = scattered ? blocks - 1 - i : i;
                counts[block] = countOf.applyAsInt(block);
                displacements[block] = end;
                end += counts[block] + (scattered ? 1 : 0);
            }
            int longs = (int) ((offset + end * type.extent()) / 8 + 1);
            data = switch (plain ? 2 : own.nextInt(3)) {
                case 0 -> MemorySegment.ofArray(new long[longs]);
                case 1 -> confined.allocate(JAVA_LONG, longs);
                default -> channel.allocate(8L * longs);
            };
            expected = MemorySegment.ofArray(new long[longs]);
            data.fill((byte) 0x5a);
        }

        Blocks blocks() {
            return Blocks.of(counts, displacements, type);
        }

        void put(MemorySegment to, int block, long[] values) {
            long origin = offset + displacements[block] * type.extent();
            for (int i = 0; i < values.length; i++) {
                boolean swapped = !type.equals(type.inNativeOrder());
                to.set(JAVA_LONG, origin + i * type.extent(), swapped ? Long.reverseBytes(values[i]) : values[i]);
            }
        }
    }

    private long[] values(int from, int block, long length) {
        long[] values = new long[(int) length];
        Arrays.setAll(values, i -> value(from, block, i));
        return values;
    }

    public void run() {
        try (Arena confined = Arena.ofConfined()) {
            int me = id(rank);
            int rootId = root >= 0 && kind.hasRoot() ? peerId(root) : me;
            boolean vector = kind == Collective.REDUCE_SCATTER;
            // Between groups, both vectors of a reduce-scatter are equally long.
            int scale = vector && inter ? peers : 1;
            IntUnaryOperator sent = block -> switch (kind) {
                case GATHER -> countBetween(me, rootId);
                case SCATTER, ALL_TO_ALL -> countBetween(me, peerId(block));
                case REDUCE_SCATTER -> scale * countBetween(block, 0);
                default -> countBetween(me, 0);
            };
            IntUnaryOperator received = block -> switch (kind) {
                case SCATTER -> countBetween(me, rootId);
                case GATHER, ALL_TO_ALL -> countBetween(me, peerId(block));
                case ALL_GATHER -> countBetween(peerId(block), 0);
                default -> sent.applyAsInt(rank);
            };
            Memory in = new Memory(confined, vector ? channel.size() : kind.scatters() ? peers : 1, sent);
            boolean oneBuffer = kind == Collective.BROADCAST || (inPlace && !kind.gathers());
            Memory out = oneBuffer ? in : new Memory(confined, kind.gathers() ? peers : 1, received);
            Task task = manner == 3 ? call(world.persistent(), in, out) : null;
            for (round = 0; round < (task == null ? 1 : 2); round++) {
                fill(in, out, rootId);
                if (task == null && manner == 2) {
                    call(world.nonblocking(), in, out).await();
                } else if (task == null) {
                    call(world, in, out);
                } else if (round == rank % 2) {
                    task.run();
                } else {
                    task.start();
                    task.await();
                }
                check(in, "send");
                check(out, "receive");
            }
        }
    }

    private void check(Memory memory, String which) {
        long at = memory.data.mismatch(memory.expected);
        if (at >= 0) {
            throw new AssertionError(
                    "%s by %s, rank %d of %d, root %d, count %d, seed %d: the %s buffer is wrong at byte %d"
                            .formatted(
                                    kind,
                                    world.algorithms().lastUsed(),
                                    rank,
                                    channel.size(),
                                    root,
                                    count,
                                    seed,
                                    which,
                                    at));
        }
    }

    private void fill(Memory in, Memory out, int rootId) {
        int me = id(rank);
        for (int block = 0; block < in.counts.length; block++) {
            long[] values = values(me, block, in.counts[block]);
            if (kind == Collective.REDUCE_SCATTER) {
                int first = (int) in.displacements[block];
                Arrays.setAll(values, i -> value(me, 0, first + i));
            }
            if (inPlace && kind.gathers()) {
                out.put(out.data, kind.scatters() ? block : rank, values);
            } else {
                in.put(in.data, block, values);
            }
        }
        in.expected.copyFrom(in.data);
        out.expected.copyFrom(out.data);
        boolean getsResult = kind.isToRoot() ? isRoot : !kind.isFromRoot() || (root >= 0 && !(isRoot && in == out));
        if (!getsResult || kind == Collective.BARRIER || (kind == Collective.EXCLUSIVE_SCAN && rank == 0)) {
            return;
        }
        if (kind.reduces()) {
            out.put(out.expected, 0, reduced(in));
            return;
        }
        for (int block = 0; block < out.counts.length; block++) {
            int from = kind.gathers() ? peerId(block) : rootId;
            out.put(out.expected, block, values(from, kind.scatters() ? rank : 0, out.counts[block]));
        }
    }

    private long[] reduced(Memory in) {
        int block = kind.scatters() ? rank : 0;
        int operands = kind == Collective.SCAN ? rank + 1 : kind == Collective.EXCLUSIVE_SCAN ? rank : peers;
        long[] result = new long[(int) in.counts[block]];
        for (int peer = 0; peer < operands; peer++) {
            int from = peerId(peer);
            for (int i = 0; i < result.length; i++) {
                long next = value(from, 0, (int) in.displacements[block] + i);
                result[i] = peer == 0 ? next : ordered ? compose(result[i], next) : result[i] + next;
            }
        }
        return result;
    }

    private <R> R call(Collectives<R> c, Memory in, Memory out) {
        MemorySegment s = inPlace && kind != Collective.SCATTER ? IN_PLACE : in.data;
        MemorySegment r = inPlace && kind == Collective.SCATTER ? IN_PLACE : out.data;
        long so = in.offset;
        long ro = out.offset;
        long sn = in.counts[0];
        long rn = out.counts[0];
        Op op = ordered ? COMPOSE : Op.SUM;
        return switch (kind) {
            case BROADCAST -> c.broadcast(in.data, so, sn, in.type, root);
            case GATHER ->
                unequal
                        ? c.gather(s, so, sn, in.type, r, ro, out.blocks(), root)
                        : c.gather(s, so, sn, in.type, r, ro, rn, out.type, root);
            case SCATTER ->
                unequal
                        ? c.scatter(s, so, in.blocks(), r, ro, rn, out.type, root)
                        : c.scatter(s, so, sn, in.type, r, ro, rn, out.type, root);
            case ALL_GATHER ->
                unequal
                        ? c.allGather(s, so, sn, in.type, r, ro, out.blocks())
                        : c.allGather(s, so, sn, in.type, r, ro, rn, out.type);
            case ALL_TO_ALL ->
                unequal
                        ? c.allToAll(s, so, in.blocks(), r, ro, out.blocks())
                        : c.allToAll(s, so, sn, in.type, r, ro, rn, out.type);
            case REDUCE -> c.reduce(s, so, in.type, r, ro, out.type, sn, op, root);
            case ALL_REDUCE -> c.allReduce(s, so, in.type, r, ro, out.type, sn, op);
            case REDUCE_SCATTER ->
                unequal
                        ? c.reduceScatter(s, so, in.blocks(), r, ro, out.type, op)
                        : c.reduceScatter(s, so, in.type, r, ro, out.type, sn, op);
            case SCAN -> c.scan(s, so, in.type, r, ro, out.type, sn, op);
            case EXCLUSIVE_SCAN -> c.exclusiveScan(s, so, in.type, r, ro, out.type, sn, op);
            default -> c.barrier();
        };
    }
}
