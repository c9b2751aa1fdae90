package io.gatun.benchmarks.rank;

/**
 * What a case works on. Element i of rank r's send buffer holds a value made of r and i, so each received element tells
 * where it came from, and sums are exact.
 *
 * @param n the doubles in one message or block
 * @param skew the elements by which both buffers miss their alignment
 */
public record Fixture(Api api, int rank, int ranks, int n, int skew, boolean used, Doubles send, Doubles receive) {
    private static final double RANK_STRIDE = 1 << 28;
    private static final int MAX_WINDOW = 64;
    private static final int WINDOW_DOUBLES = 1 << 19;

    /** Buffers that suit each of these sizes. */
    public static Fixture allocate(Api api, Memory memory, Iterable<Size> sizes) {
        int capacity = 1;
        for (Size size : sizes) {
            capacity = Math.max(capacity, span(size.doubles(), api.ranks()) + 1);
        }
        Doubles send = Doubles.allocate(api, memory, capacity);
        fill(send, capacity, RANK_STRIDE * api.rank() + 1);
        return new Fixture(api, api.rank(), api.ranks(), 0, 0, false, send, Doubles.allocate(api, memory, capacity));
    }

    private static void fill(Doubles data, int count, double first) {
        for (int i = 0; i < count; i++) {
            data.buffer().put(i, first + i);
        }
    }

    /** The same buffers, for one size and form. */
    public Fixture at(Size size, boolean used) {
        int skew = size.unaligned() ? 1 : 0;
        return new Fixture(api, rank, ranks, size.doubles(), skew, used, send.from(skew), receive.from(skew));
    }

    /** The messages in one burst. */
    public int window() {
        return window(n);
    }

    private static int window(int n) {
        return Math.clamp(WINDOW_DOUBLES / Math.max(n, 1), 2, MAX_WINDOW);
    }

    private static int span(int n, int ranks) {
        return Math.multiplyExact(n, Math.max(ranks, window(n)));
    }

    /** Erases all that a case may have received. */
    public void clear() {
        receive.segment().asSlice(0, (long) span(n, ranks) * Double.BYTES).fill((byte) 0);
    }

    /** In the used form, rewrites what is about to be sent. */
    public void produce(int count) {
        if (used) {
            send.touch(count);
        }
    }

    /** In the used form, updates what has been received. */
    public void consume(int count) {
        if (used) {
            receive.touch(count);
        }
    }

    /** Throws unless the elements received at {@code at} are those that {@code source} holds at {@code from}. */
    public void expect(int at, int count, int source, int from) {
        expectSum(at, count, source, source, from);
    }

    /** As {@link #expect}, for the sum over the ranks {@code first} to {@code last}. */
    public void expectSum(int at, int count, int first, int last, int from) {
        double terms = last - first + 1;
        double base = terms * (RANK_STRIDE * (first + last) / 2 + from + skew + 1);
        for (int i = 0; i < count; i++) {
            double found = receive.buffer().get(at + i);
            if (found != base + terms * i) {
                throw new WrongResult("rank %d has %.1f at element %d, expected %.1f"
                        .formatted(rank, found, at + i, base + terms * i));
            }
        }
    }

    /** The length of a block in the v and w forms: those with an odd key are a quarter shorter. */
    public int uneven(int key) {
        return n - key % 2 * (n / 4);
    }

    public int left() {
        return (rank + ranks - 1) % ranks;
    }

    public int right() {
        return (rank + 1) % ranks;
    }

    /** This rank's other half when ranks work in pairs. */
    public int partner() {
        return rank ^ 1;
    }

    public boolean isPaired() {
        return partner() < ranks;
    }

    public boolean leads() {
        return rank % 2 == 0;
    }
}
