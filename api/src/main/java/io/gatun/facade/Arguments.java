package io.gatun.facade;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Checks the arrays that calls take. As in C, an array may be longer than the call needs. Any thread may call. */
public final class Arguments {
    private Arguments() {}

    public static <T> T given(@Nullable T array, String what) {
        if (array == null) {
            throw new GatunException(Kind.ARGUMENT, "the array of " + what + " is null");
        }
        return array;
    }

    public static void checkLength(int length, int needed, String what) {
        if (length < needed) {
            throw new GatunException(Kind.ARGUMENT, "the call needs " + needed + " " + what + ", but got " + length);
        }
    }

    /** The array itself if it has just the values needed. */
    public static int[] first(int @Nullable [] values, int needed, String what) {
        int[] present = needed == 0 ? new int[0] : given(values, what);
        checkLength(present.length, needed, what);
        return present.length == needed ? present : Arrays.copyOf(present, needed);
    }

    public static boolean[] first(boolean @Nullable [] flags, int needed, String what) {
        boolean[] present = given(flags, what);
        checkLength(present.length, needed, what);
        return Arrays.copyOf(present, needed);
    }

    public static long[] widen(int[] values) {
        long[] wide = new long[values.length];
        for (int i = 0; i < values.length; i++) {
            wide[i] = values[i];
        }
        return wide;
    }

    /** From 0 to {@code length - 1}. */
    public static int[] indices(int length) {
        int[] all = new int[length];
        for (int i = 0; i < length; i++) {
            all[i] = i;
        }
        return all;
    }
}
