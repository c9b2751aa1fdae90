package io.gatun.collectives;

import io.gatun.core.data.Basic;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import org.jspecify.annotations.Nullable;

/**
 * What the ranks of a call must agree on besides its size, in one long. Its low 16 bits also fit into a message's tag.
 *
 * <pre>
 * bits:  63..44      43..39    38        37..8   7..4        3..0
 *        algorithm   element   unequal   root    operation   kind
 * </pre>
 */
@SuppressWarnings("EnumOrdinal") // All ranks run the same version.
final class Signature {
    static final int BRIEF_BITS = 16;
    static final long BRIEF_MASK = (1 << BRIEF_BITS) - 1;

    private static final int OPERATION = 4;
    private static final int ROOT = 8;
    private static final int UNEQUAL = 38;
    private static final int ELEMENT = 39;
    private static final int VARIANT = 44;

    private Signature() {}

    /** The variant tells algorithms and persistent calls apart. */
    static long of(Call call, int variant) {
        if (call.team.hasRemote()) { // The root's own group knows neither root nor operation.
            return call.kind.index;
        }
        long word = of(call.kind, call.root, variant) | (call.uniform ? 0 : 1L << UNEQUAL);
        return call.kind.reduces() ? word | of(call.op, call.bytes == 0 ? null : call.type) : word;
    }

    static long of(Collective kind, int root, int variant) {
        return kind.index | (long) root << ROOT | (long) variant << VARIANT;
    }

    /** What a reduction adds. One of no data has no type. */
    static long of(Op op, @Nullable Datatype type) {
        Basic element = type != null && op.isBuiltIn() ? type.basic() : null;
        return (long) op.code().ordinal() << OPERATION | (element == null ? 0 : (element.ordinal() + 1L) << ELEMENT);
    }

    private static int field(long word, int from, int to) {
        return (int) (word >>> from & ((1L << (to - from)) - 1));
    }

    private static Collective kind(long word) {
        return Collective.values()[field(word, 0, OPERATION)];
    }

    static int root(long word) {
        return field(word, ROOT, UNEQUAL);
    }

    private static String operation(long word) {
        return Op.Code.values()[field(word, OPERATION, ROOT)].name();
    }

    private static String element(long word) {
        int element = field(word, ELEMENT, VARIANT);
        return element == 0 ? "none" : Basic.values()[element - 1].name();
    }

    /** Says how the calls of two ranks differ, in the first thing that does. */
    static String difference(int a, long wordA, long bytesA, int b, long wordB, long bytesB) {
        if (a > b) {
            return difference(b, wordB, bytesB, a, wordA, bytesA);
        }
        if (kind(wordA) != kind(wordB)) {
            return "rank %d called %s, but rank %d called %s".formatted(a, kind(wordA), b, kind(wordB));
        }
        String both = "in " + kind(wordA) + ", rank " + a + " passed %s, but rank " + b + " passed %s";
        if (field(wordA ^ wordB, ROOT, UNEQUAL) != 0) {
            return both.formatted("root " + root(wordA), "root " + root(wordB));
        }
        if (!operation(wordA).equals(operation(wordB))) {
            return both.formatted("operation " + operation(wordA), "operation " + operation(wordB));
        }
        if (field(wordA ^ wordB, UNEQUAL, ELEMENT) != 0) {
            boolean first = field(wordA, UNEQUAL, ELEMENT) != 0;
            return both.formatted(
                    first ? "a count for each rank" : "one count", first ? "one count" : "a count for each rank");
        }
        if (bytesA != bytesB) {
            boolean rootIsLonger = root(wordA) == (bytesA > bytesB ? a : b);
            return both.formatted(bytesA + " bytes", bytesB + " bytes") + (rootIsLonger ? "" : remedyForShort(wordA));
        }
        if (!element(wordA).equals(element(wordB))) {
            return both.formatted("elements of " + element(wordA), "elements of " + element(wordB));
        }
        return "in %s, ranks %d and %d forced different algorithms or started different persistent calls"
                        .formatted(kind(wordA), a, b)
                + (kind(wordA) == Collective.BROADCAST ? ", or differ in " + Collectives.LENIENT.variable() : "");
    }

    /** What to add to the complaint that a rank got less than it expects. */
    static String remedyForShort(long word) {
        return kind(word) == Collective.BROADCAST
                ? "; " + Collectives.LENIENT.variable() + "=true accepts a broadcast that is shorter than the buffer"
                : "";
    }
}
