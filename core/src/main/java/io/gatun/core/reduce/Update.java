package io.gatun.core.reduce;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an atomic access does to each element: a built-in {@link Op}, or one of two more. */
public enum Update {
    SUM(Op.SUM),
    PRODUCT(Op.PRODUCT),
    MIN(Op.MIN),
    MAX(Op.MAX),
    BIT_AND(Op.BIT_AND),
    BIT_OR(Op.BIT_OR),
    BIT_XOR(Op.BIT_XOR),
    AND(Op.AND),
    OR(Op.OR),
    XOR(Op.XOR),
    MIN_LOC(Op.MIN_LOC),
    MAX_LOC(Op.MAX_LOC),
    /** Stores the operand. */
    REPLACE(null),
    /** Leaves the element as it is, which makes an atomic read. */
    NONE(null);

    private static final Map<Op.Code, Update> BY_CODE = new EnumMap<>(Op.Code.class);

    static {
        for (Update update : values()) {
            if (update.op != null) {
                BY_CODE.put(update.op.code(), update);
            }
        }
    }

    @SuppressWarnings("ImmutableEnumChecker") // A built-in operation is immutable.
    private final @Nullable Op op;

    Update(@Nullable Op op) {
        this.op = op;
    }

    /** Throws for a user's operation, whose code the other rank does not have. */
    public static Update of(Op op) {
        Update update = BY_CODE.get(op.code());
        if (update == null) {
            throw new GatunException(Kind.OP, "only built-in operations can update another rank's memory, not " + op);
        }
        return update;
    }

    /** What one value becomes: the bits of a double if {@code real}, and else an integer. The operation must suit it. */
    public long apply(boolean real, long previous, long operand) {
        if (op == null) {
            return this == REPLACE ? operand : previous;
        }
        return real
                ? ScalarKernel.combineDoubleBits(op.code(), previous, operand)
                : ScalarKernel.combineIntegers(op.code(), previous, operand);
    }

    /** Null for {@link #REPLACE} and {@link #NONE}. */
    public @Nullable Op op() {
        return op;
    }
}
