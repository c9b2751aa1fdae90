package io.gatun.collectives;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * A sum of doubles with no rounding error until its value is read, so the order of the terms does not matter. Pass it to
 * {@link BlockingCollectives#allReduce(ExactSum)} for the sum over all ranks. One thread at a time.
 */
public final class ExactSum {
    // A fixed-point number whose unit is the least double, 2^-1074, in digits of 32 bits. Each digit sits in a long, so
    // carries can wait, and the digits of 2^31 ranks add up without overflow.
    private static final int DIGIT_BITS = 32;
    private static final long DIGIT_MASK = (1L << DIGIT_BITS) - 1;
    private static final int DIGITS = 69;
    private static final int FRACTION_BITS = 52;
    private static final int LEAST_EXPONENT = -1074;
    private static final int ADDS_BETWEEN_CARRIES = 1 << 30;

    // After the digits: how many terms were not finite.
    private static final int POSITIVE_INFINITIES = DIGITS;
    private static final int NEGATIVE_INFINITIES = DIGITS + 1;

    private final long[] digits = new long[DIGITS + 2];
    private final long[] total = new long[digits.length];
    private final MemorySegment digitMemory = MemorySegment.ofArray(digits);
    private final MemorySegment totalMemory = MemorySegment.ofArray(total);
    private int uncarried;

    public ExactSum add(double term) {
        if (!Double.isFinite(term)) { // A NaN counts as both.
            digits[POSITIVE_INFINITIES] += term == Double.NEGATIVE_INFINITY ? 0 : 1;
            digits[NEGATIVE_INFINITIES] += term == Double.POSITIVE_INFINITY ? 0 : 1;
            return this;
        }
        long bits = Double.doubleToRawLongBits(term);
        int exponent = (int) (bits << 1 >>> (FRACTION_BITS + 1));
        long mantissa = (bits & ((1L << FRACTION_BITS) - 1)) | (exponent == 0 ? 0 : 1L << FRACTION_BITS);
        int lowest = Math.max(0, exponent - 1);
        int digit = lowest / DIGIT_BITS;
        int shift = lowest % DIGIT_BITS;
        long sign = bits >> 63 | 1;
        long upper = mantissa >>> (DIGIT_BITS - shift);
        digits[digit] += sign * (mantissa << shift & DIGIT_MASK);
        digits[digit + 1] += sign * (upper & DIGIT_MASK);
        digits[digit + 2] += sign * (upper >>> DIGIT_BITS);
        if (++uncarried == ADDS_BETWEEN_CARRIES) {
            carry(digits);
            uncarried = 0;
        }
        return this;
    }

    /** Adds every double of a segment. */
    public ExactSum add(MemorySegment terms) {
        if (terms.byteSize() % Double.BYTES != 0) {
            throw new GatunException(Kind.COUNT, terms.byteSize() + " bytes are not a whole number of doubles");
        }
        Datatype.DOUBLE.checkFits(terms, 0, terms.byteSize() / Double.BYTES);
        for (long offset = 0; offset < terms.byteSize(); offset += Double.BYTES) {
            add(terms.get(JAVA_DOUBLE_UNALIGNED, offset));
        }
        return this;
    }

    /** Back to 0. */
    public ExactSum clear() {
        Arrays.fill(digits, 0);
        return this;
    }

    /** The double nearest to the sum of this object's terms, with ties to even. A sum of 0 is positive. */
    public double value() {
        System.arraycopy(digits, 0, total, 0, digits.length);
        return roundTotal();
    }

    double combine(BlockingCollectives ranks) {
        carry(digits);
        ranks.allReduce(digitMemory, totalMemory, Datatype.LONG, Op.SUM);
        return roundTotal();
    }

    /** Brings all digits but the highest, which has the sign, into their range. */
    private static void carry(long[] number) {
        for (int i = 0; i < DIGITS - 1; i++) {
            number[i + 1] += number[i] >> DIGIT_BITS;
            number[i] &= DIGIT_MASK;
        }
    }

    private double roundTotal() {
        if (total[POSITIVE_INFINITIES] != 0 || total[NEGATIVE_INFINITIES] != 0) {
            return (total[POSITIVE_INFINITIES] == 0 ? 0 : Double.POSITIVE_INFINITY)
                    + (total[NEGATIVE_INFINITIES] == 0 ? 0 : Double.NEGATIVE_INFINITY);
        }
        carry(total);
        boolean negative = total[DIGITS - 1] < 0;
        if (negative) {
            for (int i = 0; i < DIGITS; i++) {
                total[i] = -total[i];
            }
            carry(total);
        }
        int top = DIGITS - 1;
        while (top > 0 && total[top] == 0) {
            top--;
        }
        // Keeps the leading 62 bits, and in the last of them whether anything was dropped, so that the conversion to
        // double rounds as if it saw all. A subnormal sum has fewer than 53 bits, so scaling it is exact.
        int length = top * DIGIT_BITS + Long.SIZE - Long.numberOfLeadingZeros(total[top]);
        int dropped = Math.max(0, length - 62);
        long kept = 0;
        for (int i = 0; i <= top; i++) {
            int shift = i * DIGIT_BITS - dropped;
            long part = shift >= 0 ? total[i] << shift : shift > -DIGIT_BITS ? total[i] >>> -shift : 0;
            boolean exact = shift >= 0 || (shift > -DIGIT_BITS ? part << -shift : 0) == total[i];
            kept |= part | (exact ? 0 : 1);
        }
        double magnitude = Math.scalb((double) kept, dropped + LEAST_EXPONENT);
        return negative ? -magnitude : magnitude;
    }
}
