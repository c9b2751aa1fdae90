package io.gatun.mpi.checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A job that runs every public method of every subclass on all ranks, since starting JVMs is what costs time. */
public abstract class Checks {
    final Intracomm world = MPI.COMM_WORLD;
    final int rank = world.getRank();
    final int size = world.getSize();
    final int next = (rank + 1) % size;
    final int previous = (rank + size - 1) % size;

    Checks() throws MPIException {}

    public static void main(String[] args) throws Exception {
        MPI.Init(args);
        MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
        for (Checks checks : List.of(
                new MessageChecks(),
                new RequestChecks(),
                new BufferChecks(),
                new DatatypeChecks(),
                new CollectiveChecks(),
                new ReductionChecks(),
                new CommunicatorChecks(),
                new WindowChecks(),
                new FileChecks(),
                new TopologyChecks())) {
            Method[] methods = checks.getClass().getDeclaredMethods();
            Arrays.sort(methods, Comparator.comparing(Method::getName));
            for (Method method : methods) {
                if (Modifier.isPublic(method.getModifiers())) {
                    method.invoke(checks);
                    MPI.COMM_WORLD.barrier();
                }
            }
        }
        int rank = MPI.COMM_WORLD.getRank();
        MPI.Finalize();
        System.out.println("rank " + rank + " passed");
    }

    static int[] ints(int length, IntUnaryOperator value) {
        return IntStream.range(0, length).map(value).toArray();
    }

    static Datatype committed(Datatype type) throws MPIException {
        type.commit();
        return type;
    }

    public static void assertFails(int errorClass, ThrowingCallable call, String... words) {
        MPIException error = catchThrowableOfType(MPIException.class, call);
        assertThat(error).as("an error of class " + errorClass).isNotNull();
        assertThat(error.getErrorClass()).as(error.getMessage()).isEqualTo(errorClass);
        for (String word : words) {
            assertThat(error).hasMessageContaining(word);
        }
    }
}
