package io.gatun.mpj.checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A rank that runs every public method of the subclasses, in step with the other ranks. */
class Checks {
    final Intracomm world = MPI.COMM_WORLD;
    final int rank = world.Rank();
    final int size = world.Size();
    final int left = (rank + size - 1) % size;
    final int right = (rank + 1) % size;
    final int last = size - 1;

    public static void main(String[] args) {
        try {
            refuses(MPI.COMM_WORLD::Rank, "MPI.Init");
            assertThat(MPI.Init(new String[] {"1", "2", "three", "4"})).hasSize(4);
            refuses(() -> MPI.Init(args), "already");
            for (Checks checks : List.of(
                    new MessageChecks(),
                    new ObjectChecks(),
                    new CollectiveChecks(),
                    new CommunicatorChecks(),
                    new ThreadChecks())) {
                Method[] methods = checks.getClass().getDeclaredMethods();
                Arrays.sort(methods, Comparator.comparing(Method::getName));
                for (Method method : methods) {
                    if (Modifier.isPublic(method.getModifiers())) {
                        method.invoke(checks);
                        MPI.COMM_WORLD.Barrier();
                    }
                }
            }
            int rank = MPI.COMM_WORLD.Rank();
            Thread.currentThread().interrupt();
            MPI.Finalize();
            assertThat(Thread.interrupted()).isTrue();
            assertThat(List.of(MPI.COMM_WORLD.Rank(), MPI.COMM_WORLD.Group().Rank()))
                    .containsOnly(rank);
            assertThat(MPI.Initialized()).isFalse();
            refuses(MPI.COMM_WORLD::Barrier, "MPI.Finalize");
            System.out.println("passed");
        } catch (ReflectiveOperationException | RuntimeException | AssertionError e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    static void refuses(ThrowingCallable call, String... words) {
        assertThatThrownBy(call).isInstanceOf(MPIException.class).hasMessageContainingAll(words);
    }

    static int[] ints(int length, IntUnaryOperator values) {
        return IntStream.range(0, length).map(values).toArray();
    }
}
