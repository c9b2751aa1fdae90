package io.gatun.mpi.checks;

import static io.gatun.mpi.checks.Form.read;
import static mpi.MPI.INT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import mpi.Comm;
import mpi.Group;
import mpi.Info;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

final class CommunicatorChecks extends Checks {
    private record Note(String text) implements Serializable {}

    CommunicatorChecks() throws MPIException {}

    public void aDuplicateHasItsOwnMessagesAndCopiesOfAttributes() throws MPIException {
        int key = Comm.createKeyval();
        List<Note> notes = new ArrayList<>(List.of(new Note("a")));
        world.setAttr(key, notes);
        notes.clear();
        Intracomm copy = world.iDup();
        copy.getRequest().waitFor();
        world.deleteAttr(key);
        assertThat(world.getAttr(key)).isNull();
        assertThat(copy.getAttr(key)).isEqualTo(List.of(new Note("a"))).isNotSameAs(copy.getAttr(key));
        assertThat(copy.getErrhandler()).isSameAs(MPI.ERRORS_RETURN);
        assertThat(Comm.compare(world, copy)).isEqualTo(MPI.CONGRUENT);
        assertThat(List.of(world.getName(), copy.getName())).containsExactly("MPI_COMM_WORLD", "");

        world.send(new int[] {1}, 1, INT, next, 0);
        copy.send(new int[] {2}, 1, INT, next, 0);
        int[] got = new int[2];
        copy.recv(got, 1, INT, previous, 0);
        world.recv(MPI.slice(got, 1), 1, INT, previous, 0);
        assertThat(got).containsExactly(2, 1);

        copy.free();
        copy.free();
        assertThat(copy.isNull()).isTrue();
        assertFails(MPI.ERR_COMM, copy::getRank);
        assertFails(MPI.ERR_COMM, world::free);
        assertFails(MPI.ERR_KEYVAL, () -> world.getAttr(MPI.KEYVAL_INVALID));
        assertFails(MPI.ERR_ARG, () -> world.setAttr(key, new Object()), "serializable");
    }

    public void splitOrdersByKey() throws MPIException {
        Intracomm reversed = world.split(0, -rank);
        assertThat(reversed.getRank()).isEqualTo(size - 1 - rank);
        assertThat(Comm.compare(world, reversed)).isEqualTo(size == 1 ? MPI.CONGRUENT : MPI.SIMILAR);
        assertThat(world.split(rank == 0 ? MPI.UNDEFINED : 3, 0).isNull()).isEqualTo(rank == 0);
        assertThat(world.splitType(Comm.TYPE_SHARED, 0, MPI.INFO_NULL).getSize())
                .isEqualTo(size);
        assertThat(world.splitType(MPI.UNDEFINED, 0, MPI.INFO_NULL).isNull()).isTrue();
        assertFails(MPI.ERR_ARG, () -> world.split(-1, 0), "-1");
    }

    public void groupsBecomeCommunicators() throws MPIException {
        Group all = world.getGroup();
        Group evens = all.rangeIncl(new int[][] {{0, size - 1, 2}});
        assertThat(evens.getRank()).isEqualTo(rank % 2 == 0 ? rank / 2 : MPI.UNDEFINED);
        assertThat(Group.translateRanks(all, new int[] {rank, MPI.PROC_NULL}, evens))
                .containsExactly(evens.getRank(), MPI.PROC_NULL);
        assertThat(Group.compare(Group.difference(all, all), MPI.GROUP_EMPTY)).isEqualTo(MPI.IDENT);
        assertThat(world.create(evens).isNull()).isEqualTo(rank % 2 == 1);
        for (int i = 0; i < 2 && rank % 2 == 0; i++) {
            int[] members = {1};
            world.createGroup(evens, 5).allReduce(members, 1, INT, MPI.SUM);
            assertThat(members).containsExactly(evens.getSize());
        }
    }

    public void infoKeepsKeysInOrder() throws MPIException {
        Info info = new Info();
        info.set("b", "1");
        info.set("a", "2");
        Intracomm hinted = world.dupWithInfo(info);
        info.delete("b");
        assertThat(info.get("b")).isNull();
        assertThat(hinted.getInfo().getKey(0)).isEqualTo("b");
        assertFails(MPI.ERR_INFO_NOKEY, () -> info.delete("b"));
        assertFails(MPI.ERR_INFO_KEY, () -> info.set("k".repeat(MPI.MAX_INFO_KEY), "v"));
        info.free();
        assertFails(MPI.ERR_INFO, info::size);
    }

    public void theEnvironmentDescribesTheJob() throws MPIException {
        assertThat(MPI.INFO_ENV.get("command")).isEqualTo(Checks.class.getName());
        assertThat(List.of(Thread.currentThread().getStackTrace()).getLast().getClassName())
                .isEqualTo(Checks.class.getName());
        assertThat(MPI.INFO_ENV.get("maxprocs")).isEqualTo("" + size);
        assertThat(MPI.INFO_ENV.get("host")).isEqualTo(MPI.getProcessorName());
        assertThat(world.getAttr(MPI.TAG_UB)).isEqualTo(Integer.MAX_VALUE);
        world.sendRecvReplace(null, 0, INT, next, Integer.MAX_VALUE, previous, Integer.MAX_VALUE);
    }

    public void intercommunicatorsJoinEvenAndOddRanks() throws Exception {
        if (size == 1) {
            return;
        }
        int side = rank % 2;
        Intercomm inter =
                world.createIntercomm(world.split(side, 0), 0, 1 - side, 9).dup();
        int[] others = ints(inter.getRemoteSize(), i -> 2 * i + 1 - side);
        assertThat(inter.isInter()).isTrue();
        assertThat(Group.translateRanks(inter.getRemoteGroup(), ints(others.length, i -> i), world.getGroup()))
                .isEqualTo(others);
        int root = side == 1 ? 0 : rank == 0 ? MPI.ROOT : MPI.PROC_NULL;
        int othersSum = Arrays.stream(others).sum();
        Form.forEach(rank, form -> {
            Object got = form.blank(others.length);
            form.call(inter, "allGather", form.of(rank), 1, INT, got, 1, INT);
            assertThat(read(got)).isEqualTo(others);
            form.call(inter, "allReduce", form.of(rank), got, 1, INT, MPI.SUM);
            assertThat(read(got)[0]).isEqualTo(othersSum);

            Object atRoot = rank == 0 ? form.blank(others.length) : null;
            Object mine = side == 1 ? form.of(rank) : null;
            form.call(inter, "gather", mine, 1, INT, atRoot, 1, INT, root);
            Object back = side == 1 ? form.blank(1) : null;
            form.call(inter, "scatter", atRoot, 1, INT, back, 1, INT, root);
            form.call(inter, "reduce", back, atRoot, 1, INT, MPI.SUM, root);
            form.call(inter, "bcast", rank == 0 ? atRoot : back, 1, INT, root);
            if (side == 1) {
                assertThat(read(back)).containsExactly(size / 2 * (size / 2));
            }
        });
        Intracomm merged = inter.merge(side == 0);
        assertThat(merged.getRank()).isEqualTo(rank / 2 + (side == 0 ? size / 2 : 0));
        inter.disconnect();
        assertThat(inter.isNull()).isTrue();
    }

    public void hintsCanBeCopiedWhileAnotherThreadChangesThem() throws Exception {
        Info info = new Info();
        for (int i = 0; i < 200; i++) {
            info.set("key " + i, "kept");
        }
        var changes = new FutureTask<>(() -> {
            for (int i = 0; i < 20_000; i++) {
                info.set("passing", "yes");
                info.delete("passing");
            }
            return info.size();
        });
        Thread.ofPlatform().start(changes);
        while (!changes.isDone()) {
            assertThat(info.dup().get("key 199")).isEqualTo("kept");
        }
        assertThat(changes.get()).isEqualTo(200);
    }
}
