package mpi;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Checks the arrays of numbers that calls take. As in C, an array may be longer than the call needs. */
final class Arguments {
    private Arguments() {}

    static <T> T given(@Nullable T array, String what) {
        if (array == null) {
            throw new Failure(MPI.ERR_ARG, "the array of " + what + " is null");
        }
        return array;
    }

    static void checkLength(int length, int needed, String what) {
        if (length < needed) {
            throw new Failure(MPI.ERR_ARG, "the call needs " + needed + " " + what + ", but got " + length);
        }
    }

    static int[] first(int @Nullable [] values, int needed, String what) {
        int[] present = needed == 0 ? new int[0] : given(values, what);
        checkLength(present.length, needed, what);
        return present.length == needed ? present : Arrays.copyOf(present, needed);
    }
}
