package io.gatun.core.affinity;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.BitSet;
import java.util.Collection;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** A set of CPUs (hardware threads) by the kernel's numbers. Immutable, so any thread may use it. */
public final class CpuSet {
    /** Every CPU number is below this, the most that Linux can be built for. */
    public static final int LIMIT = 8192;

    public static final CpuSet EMPTY = new CpuSet(new BitSet());

    private final BitSet bits;

    /** Takes over the bits. */
    CpuSet(BitSet bits) {
        this.bits = bits;
    }

    public static CpuSet of(int... cpus) {
        BitSet bits = new BitSet();
        for (int cpu : cpus) {
            if (cpu < 0 || cpu >= LIMIT) {
                throw new GatunException(Kind.ARGUMENT, "CPU " + cpu + " is not from 0 to " + (LIMIT - 1));
            }
            bits.set(cpu);
        }
        return new CpuSet(bits);
    }

    /** Reads the kernel's list form, such as {@code 0-3,8}. Blank text is the empty set. */
    public static CpuSet parse(String list) {
        if (list.isBlank()) {
            return EMPTY;
        }
        BitSet bits = new BitSet();
        for (String range : list.split(",", -1)) {
            String[] ends = range.split("-", 2);
            int first = number(ends[0], list);
            int last = number(ends[ends.length - 1], list);
            if (last < first) {
                throw new GatunException(Kind.ARGUMENT, "the range '" + range.strip() + "' runs backwards");
            }
            bits.set(first, last + 1);
        }
        return new CpuSet(bits);
    }

    private static int number(String text, String list) {
        NumberFormatException cause = null;
        try {
            int number = Integer.parseInt(text.strip());
            if (number >= 0 && number < LIMIT) {
                return number;
            }
        } catch (NumberFormatException e) {
            cause = e;
        }
        throw new GatunException(
                Kind.ARGUMENT,
                "'%s' in '%s' is not a number from 0 to %d".formatted(text.strip(), list.strip(), LIMIT - 1),
                cause);
    }

    public static CpuSet unionOf(Collection<CpuSet> sets) {
        BitSet bits = new BitSet();
        for (CpuSet set : sets) {
            bits.or(set.bits);
        }
        return new CpuSet(bits);
    }

    public CpuSet union(CpuSet other) {
        BitSet result = toBitSet();
        result.or(other.bits);
        return new CpuSet(result);
    }

    public CpuSet intersection(CpuSet other) {
        BitSet result = toBitSet();
        result.and(other.bits);
        return new CpuSet(result);
    }

    public CpuSet minus(CpuSet other) {
        BitSet result = toBitSet();
        result.andNot(other.bits);
        return new CpuSet(result);
    }

    public boolean contains(int cpu) {
        return cpu >= 0 && bits.get(cpu);
    }

    public boolean overlaps(CpuSet other) {
        return bits.intersects(other.bits);
    }

    public boolean isEmpty() {
        return bits.isEmpty();
    }

    public int size() {
        return bits.cardinality();
    }

    /** The lowest CPU, or -1 if there is none. */
    public int first() {
        return bits.nextSetBit(0);
    }

    /** The CPUs in rising order. */
    public IntStream stream() {
        return bits.stream();
    }

    /** The CPUs in rising order. */
    public int[] toArray() {
        int[] cpus = new int[size()];
        for (int i = 0, cpu = first(); cpu >= 0; cpu = bits.nextSetBit(cpu + 1)) {
            cpus[i++] = cpu;
        }
        return cpus;
    }

    BitSet toBitSet() {
        return (BitSet) bits.clone();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof CpuSet set && bits.equals(set.bits);
    }

    @Override
    public int hashCode() {
        return bits.hashCode();
    }

    /** The form that {@link #parse} reads. */
    @Override
    public String toString() {
        StringJoiner list = new StringJoiner(",");
        for (int first = bits.nextSetBit(0); first >= 0; ) {
            int last = bits.nextClearBit(first) - 1;
            list.add(first == last ? Integer.toString(first) : first + "-" + last);
            first = bits.nextSetBit(last + 1);
        }
        return list.toString();
    }
}
