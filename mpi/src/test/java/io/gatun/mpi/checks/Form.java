package io.gatun.mpi.checks;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import mpi.Comm;
import mpi.MPI;
import mpi.Request;

/** One way to call a collective: blocking or not, with one kind of buffer. */
record Form(boolean blocking, Memory memory) {
    enum Memory {
        ARRAY,
        LIBRARY,
        BIG_ENDIAN
    }

    interface Check {
        void run(Form form) throws Exception;
    }

    /** Neighbouring ranks use different kinds of buffer in the same call. */
    static void forEach(int rank, Check check) throws Exception {
        for (boolean blocking : List.of(true, false)) {
            for (int i = 0; i < 3; i++) {
                check.run(new Form(blocking, Memory.values()[(i + rank) % 3]));
            }
        }
    }

    Object of(int... values) {
        return switch (memory) {
            case ARRAY -> values.clone();
            case LIBRARY -> MPI.newIntBuffer(values.length).put(values);
            case BIG_ENDIAN ->
                ByteBuffer.allocateDirect(4 * values.length).asIntBuffer().put(values);
        };
    }

    /** A buffer to receive into, of another kind than {@link #of} gives. */
    Object blank(int length) {
        Memory other = switch (memory) {
            case ARRAY -> Memory.LIBRARY;
            case LIBRARY -> Memory.BIG_ENDIAN;
            case BIG_ENDIAN -> Memory.ARRAY;
        };
        return new Form(blocking, other).of(Checks.ints(length, _ -> -1));
    }

    static int[] read(Object buffer) {
        return buffer instanceof IntBuffer view ? Checks.ints(view.capacity(), view::get) : (int[]) buffer;
    }

    /** Calls the overload that the compiler would choose, and waits for it. */
    void call(Comm comm, String name, Object... arguments) throws Exception {
        String wanted = blocking ? name : "i" + Character.toUpperCase(name.charAt(0)) + name.substring(1);
        Method method = Stream.of(comm.getClass().getMethods())
                .filter(candidate -> candidate.getName().equals(wanted) && accepts(candidate, arguments))
                .min(Comparator.comparing(candidate -> candidate.getParameterTypes()[0] == Object.class))
                .orElseThrow(() -> new AssertionError("no " + wanted + " takes " + Arrays.toString(arguments)));
        if (method.invoke(comm, arguments) instanceof Request request) {
            request.waitFor();
        }
    }

    private static boolean accepts(Method method, Object[] arguments) {
        MethodType type =
                MethodType.methodType(void.class, method.getParameterTypes()).wrap();
        return type.parameterCount() == arguments.length
                && IntStream.range(0, arguments.length)
                        .allMatch(i ->
                                arguments[i] == null || type.parameterType(i).isInstance(arguments[i]));
    }
}
