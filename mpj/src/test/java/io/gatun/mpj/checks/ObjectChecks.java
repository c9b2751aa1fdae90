package io.gatun.mpj.checks;

import static mpi.MPI.OBJECT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import mpi.Datatype;
import mpi.MPI;
import mpi.Op;
import mpi.Request;
import mpi.Status;
import mpi.User_function;

class ObjectChecks extends Checks {
    /** The JVM's serial filter rejects it. */
    record Forbidden() implements Serializable {}

    /** Sends itself, so the copy's class shows which loader the receive has used. */
    public static final class Plugin implements Serializable, Supplier<Object[]> {
        private static final long serialVersionUID = 1;

        @Override
        public Object[] get() {
            Object[] objects = {this};
            MPI.COMM_SELF.Sendrecv_replace(objects, 0, 1, OBJECT, 0, 0, 0, 0);
            return objects;
        }
    }

    private static final Op APPEND = new Op(
            new User_function() {
                @Override
                public void Call(Object in, int from, Object inOut, int to, int count, Datatype type) {
                    for (int i = 0; i < count; i++) {
                        ((StringBuilder[]) inOut)[to + i].insert(0, ((StringBuilder[]) in)[from + i]);
                    }
                }
            },
            false);

    public void rowsOfAMatrixTravelAndAProbeCountsThem() {
        int[][] got = new int[4][];
        Request send = world.Issend(new int[][] {{0}, {rank, 1}, null, {3}}, 1, 2, OBJECT, right, 0);
        assertThat(world.Probe(left, 0).Get_count(OBJECT)).isEqualTo(2);
        Status status = world.Recv(got, 1, 3, OBJECT, MPI.ANY_SOURCE, 0);
        send.Wait();
        assertThat(got).isDeepEqualTo(new int[][] {null, {left, 1}, null, null});
        assertThat(new int[] {status.count, status.source}).containsExactly(2, left);
    }

    /** Rows of every primitive on both sides of the length from which they travel alone, nested and repeated. */
    private static Object[] rows(int seed) {
        List<Object> rows = new ArrayList<>();
        for (Object value :
                List.of(true, (byte) seed, (char) seed, (short) -seed, seed, -1L - seed, 0.5f, seed + 0.25)) {
            Class<?> primitive =
                    MethodType.methodType(value.getClass()).unwrap().returnType();
            for (int length : new int[] {0, 3, 1023, 1024, 8191, 50_001}) {
                Object row = Array.newInstance(primitive, length);
                for (int i = length - 1; i >= 0; i -= 7) {
                    Array.set(row, i, value);
                }
                rows.add(row);
            }
        }
        double[] repeated = new double[2000];
        rows.add(new double[][][] {{repeated, null, {seed}}, {}, null});
        rows.add(null);
        rows.add(repeated);
        return rows.toArray();
    }

    private static void assertRows(Object[] got, int seed) {
        assertThat(Arrays.deepEquals(got, rows(seed))).isTrue();
        assertThat(((double[][][]) got[got.length - 3])[0][0]).isSameAs(got[got.length - 1]);
    }

    public void rowsKeepTheirValuesAndWhichAreTheSame() {
        Object[] mine = rows(rank);
        int count = mine.length;
        Object[] got = new Object[count * size];
        Request receive = world.Irecv(got, 0, count, OBJECT, left, 0);
        world.Send(mine, 0, count, OBJECT, right, 0);
        receive.Wait();
        assertRows(Arrays.copyOf(got, count), left);
        world.Allgather(mine, 0, count, OBJECT, got, 0, count, OBJECT);
        assertRows(Arrays.copyOfRange(got, count * last, count * size), last);
        world.Bcast(mine, 0, count, OBJECT, last);
        assertRows(mine, last);
    }

    public void aLongRowMayBeChangedAsSoonAsItsSendHasStarted() {
        int[][] row = {ints(300_000, i -> i)};
        Request send = world.Isend(row, 0, 1, OBJECT, right, 0);
        world.Bsend(row, 0, 1, OBJECT, right, 0);
        Arrays.fill(row[0], -1);
        world.Barrier();
        for (int i = 0; i < 2; i++) {
            world.Recv(row, 0, 1, OBJECT, left, 0);
            assertThat(row[0]).isEqualTo(ints(300_000, at -> at));
        }
        send.Wait();
    }

    public void postedReceivesKeepTheirOrderAndTakeLongObjectsUnwatched() {
        byte[][] got = new byte[3][];
        Request[] receives = new Request[3];
        Arrays.setAll(receives, i -> world.Irecv(got, i, 1, OBJECT, left, 0));
        world.Send(new byte[][] {new byte[3 << 20]}, 0, 1, OBJECT, right, 0);
        world.Bsend(new byte[][] {new byte[1 << 20]}, 0, 1, OBJECT, right, 0);
        world.Ssend(new byte[][] {new byte[1]}, 0, 1, OBJECT, right, 0);
        for (int i = 0; i < 3; i++) {
            Request.Waitany(receives);
        }
        assertThat(Arrays.stream(got).map(bytes -> bytes.length)).containsExactly(3 << 20, 1 << 20, 1);
    }

    public void aReceiveCanEndWithoutObjects() {
        Object[] got = {"kept"};
        Request receive = world.Irecv(got, 0, 1, OBJECT, left, 5);
        receive.Cancel();
        assertThat(receive.Wait().Test_cancelled()).isTrue();
        assertThat(world.Sendrecv_replace(got, 0, 1, OBJECT, MPI.PROC_NULL, 0, MPI.PROC_NULL, 0).count)
                .isZero();
        assertThat(got).containsExactly("kept");
    }

    public void derivedTypesPickObjects() {
        String[] got = new String[5];
        Datatype alternate = Datatype.Vector(2, 1, 2, OBJECT);
        world.Sendrecv(new String[] {"a", "b", "c"}, 0, 1, alternate, right, 0, got, 1, 1, alternate, left, 0);
        assertThat(got).containsExactly(null, "a", null, "c", null);
    }

    public void aFailedReceiveSaysWhyAndLetsTheSenderEnd() {
        refuses(() -> world.Send(new Object[] {new Object()}, 0, 1, OBJECT, right, 0), "NotSerializable");
        refusesToReceive(new Object[] {new Forbidden()}, OBJECT, 1, "REJECTED");
        refusesToReceive(new Object[] {1}, OBJECT, 1, "cannot hold");
        refusesToReceive(new Object[] {"a", new byte[1 << 20]}, OBJECT, 2, "more objects than the 1");
        refusesToReceive(new Object[] {new int[1], new int[1 << 20]}, OBJECT, 2, "more objects than the 1");
        refusesToReceive(new Object[] {new int[1]}, OBJECT, 1, "cannot hold");
        refusesToReceive(new int[1], MPI.INT, 1, "not sent as MPI.OBJECT");
        refusesToReceive(new int[50], MPI.INT, 50, "not sent as MPI.OBJECT");
    }

    private void refusesToReceive(Object sent, Datatype type, int count, String reason) {
        Request send = world.Isend(sent, 0, count, type, right, 0);
        refuses(() -> world.Recv(new String[1], 0, 1, OBJECT, left, 0), reason);
        send.Wait();
    }

    public void classesComeFromTheCallersLoader() throws Exception {
        String name = Plugin.class.getName();
        ClassLoader own = new ClassLoader(getClass().getClassLoader()) {
            @Override
            protected Class<?> loadClass(String wanted, boolean resolve) throws ClassNotFoundException {
                if (!wanted.equals(name) || findLoadedClass(name) != null) {
                    return super.loadClass(wanted, resolve);
                }
                try (var code = getResourceAsStream(name.replace('.', '/') + ".class")) {
                    byte[] bytes = code.readAllBytes();
                    return defineClass(name, bytes, 0, bytes.length);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
        Supplier<?> plugin = (Supplier<?>) own.loadClass(name).getConstructor().newInstance();
        assertThat(((Object[]) plugin.get())[0])
                .isNotSameAs(plugin)
                .hasSameClassAs(plugin)
                .isNotInstanceOf(Plugin.class);

        Object[] proxy = {
            Proxy.newProxyInstance(
                    own, new Class<?>[] {Supplier.class}, (InvocationHandler & Serializable) (_, _, _) -> "answer")
        };
        world.Sendrecv_replace(proxy, 0, 1, OBJECT, right, 0, left, 0);
        assertThat(((Supplier<?>) proxy[0]).get()).isEqualTo("answer");
    }

    public void collectivesMoveObjects() {
        String[] one = {"-", "r" + rank};
        String[] all = new String[size + 1];
        String[] expected = IntStream.rangeClosed(0, size)
                .mapToObj(i -> i == 0 ? null : "r" + (i - 1))
                .toArray(String[]::new);
        world.Allgather(one, 1, 1, OBJECT, all, 1, 1, OBJECT);
        assertThat(all).isEqualTo(expected);
        world.Scatterv(
                rank == last ? all : null,
                1,
                ints(size, _ -> 1),
                ints(size, i -> last - i),
                OBJECT,
                one,
                0,
                1,
                OBJECT,
                last);
        assertThat(one[0]).isEqualTo("r" + (last - rank));
        world.Gather(one, 0, 1, OBJECT, rank == 0 ? all : null, 0, 1, OBJECT, 0);
        assertThat(all[0]).isEqualTo(rank == 0 ? "r" + last : null);
        world.Bcast(one, 1, 1, OBJECT, last);
        assertThat(one[1]).isEqualTo("r" + last);
        Arrays.setAll(all, i -> rank + ">" + i);
        world.Alltoall(all, 0, 1, OBJECT, all, 0, 1, OBJECT);
        assertThat(all[left]).isEqualTo(left + ">" + rank);
    }

    public void reductionsKeepTheOrderOfRanksAndTheirInput() {
        StringBuilder[] mine = new StringBuilder[size + 1];
        Arrays.setAll(mine, i -> new StringBuilder(rank + "." + i + " "));
        StringBuilder[] got = new StringBuilder[2];
        world.Allreduce(mine, 1, got, 0, 1, OBJECT, APPEND);
        assertThat(got[0]).hasToString(joined(size, 1));
        world.Scan(mine, 0, got, 1, 1, OBJECT, APPEND);
        assertThat(got[1]).hasToString(joined(rank + 1, 0));
        world.Reduce_scatter(mine, 1, got, 0, ints(size, _ -> 1), OBJECT, APPEND);
        assertThat(got[0]).hasToString(joined(size, rank + 1));
        assertThat(mine[1]).hasToString(rank + ".1 ");
        refuses(() -> world.Allreduce(mine, 0, got, 0, 1, OBJECT, MPI.SUM), "SUM", "MPI.OBJECT");
    }

    private static String joined(int ranks, int index) {
        return IntStream.range(0, ranks).mapToObj(r -> r + "." + index + " ").collect(Collectors.joining());
    }
}
