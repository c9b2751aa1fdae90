package mpi;

/** Arrays in which each value is followed by its index, in the same type. */
final class Pairs {
    private Pairs() {}

    /** Keeps in {@code out} the pair with the greater value, or with a {@code sign} of -1 the lesser. */
    static void keepBest(int sign, Object in, int inOffset, Object out, int outOffset, int count, Datatype type) {
        if (type.Size() != 2 || type.Extent() != 2) {
            throw notPairs(type);
        }
        for (int i = inOffset, j = outOffset; i < inOffset + 2 * count; i += 2, j += 2) {
            int order = sign * compare(in, i, out, j, type);
            if (order > 0 || (order == 0 && compare(in, i + 1, out, j + 1, type) < 0)) {
                System.arraycopy(in, i, out, j, 2);
            }
        }
    }

    // Adding zero makes the two zeros equal. A pattern switch would take milliseconds to link.
    @SuppressWarnings("IfChainToSwitch")
    private static int compare(Object in, int i, Object out, int j, Datatype type) {
        if (in instanceof double[] values) {
            return Double.compare(values[i] + 0.0, ((double[]) out)[j] + 0.0);
        } else if (in instanceof int[] values) {
            return Integer.compare(values[i], ((int[]) out)[j]);
        } else if (in instanceof long[] values) {
            return Long.compare(values[i], ((long[]) out)[j]);
        } else if (in instanceof float[] values) {
            return Float.compare(values[i] + 0f, ((float[]) out)[j] + 0f);
        } else if (in instanceof short[] values) {
            return Short.compare(values[i], ((short[]) out)[j]);
        }
        throw notPairs(type);
    }

    static MPIException notPairs(Datatype type) {
        return new MPIException("MAXLOC and MINLOC need SHORT2, INT2, LONG2, FLOAT2 or DOUBLE2, not " + type);
    }
}
