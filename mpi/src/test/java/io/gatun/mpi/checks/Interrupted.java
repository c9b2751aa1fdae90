package io.gatun.mpi.checks;

import static mpi.MPI.INT;
import static mpi.MPI.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.support.Daemons;
import java.nio.IntBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import mpi.CartComm;
import mpi.File;
import mpi.Group;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Message;
import mpi.Prequest;
import mpi.Request;
import mpi.Win;

/** Two ranks that put every call that waits through an interrupt: one that is pending, and one that comes meanwhile. */
public final class Interrupted {
    private static final int LONG = 200_000;

    private interface Call {
        void run() throws MPIException;
    }

    private final Map<String, Call> calls = new LinkedHashMap<>();
    private final Intracomm world = MPI.COMM_WORLD;
    private final int rank = world.getRank();
    private final int other = 1 - rank;
    private final IntBuffer out = MPI.newIntBuffer(LONG);
    private final IntBuffer in = MPI.newIntBuffer(LONG);

    private Interrupted() throws MPIException {}

    public static void main(String[] args) throws Exception {
        Thread.currentThread().interrupt();
        MPI.Init(args);
        assertThat(Thread.interrupted()).isTrue();
        if (!Intercomm.getParent().isNull()) {
            Intercomm.getParent().disconnect();
            MPI.Finalize();
            return;
        }
        MPI.attachBuffer(new byte[8 * LONG]);
        new Interrupted().run(args[0]);
    }

    private void run(String path) throws Exception {
        addMessages();
        addCollectives();
        addCommunicators();
        addWindows();
        addFiles(path);
        for (var call : calls.entrySet()) {
            for (int round = 0; round < 4; round++) {
                check(call.getKey(), call.getValue(), round % 2, round < 2);
            }
        }
        String[] child = {
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            getClass().getName()
        };
        check(
                "spawn",
                () -> world.spawn("java", child, 1, MPI.INFO_NULL, 0, null).disconnect(),
                0,
                false);
        check("Finalize", this::finishWithAMessageInFlight, 0, true);
    }

    private void finishWithAMessageInFlight() throws MPIException {
        if (rank == 0) {
            world.bSend(out.put(LONG - 1, 7), LONG, INT, 1, 0);
        } else {
            world.recv(in, LONG, INT, 0, 0);
            assertThat(in.get(LONG - 1)).isEqualTo(7);
        }
        MPI.Finalize();
    }

    private void check(String name, Call call, int waiter, boolean pending) throws Exception {
        world.barrier();
        Thread caller = Thread.currentThread();
        Thread interrupter = null;
        if (rank != waiter) {
            Thread.sleep(6);
        } else if (pending) {
            caller.interrupt();
        } else {
            interrupter = Daemons.start("interrupter", () -> {
                LockSupport.parkNanos(2_000_000);
                caller.interrupt();
            });
        }
        call.run();
        if (interrupter != null) {
            Daemons.awaitEnd(interrupter);
        }
        assertThat(Thread.interrupted()).as("the flag after " + name).isEqualTo(rank == waiter);
    }

    private void addReceive(String name, Call receive) {
        calls.put(name, () -> {
            world.send(out, 1, INT, other, 0);
            receive.run();
        });
    }

    private void addSend(String name, Call send) {
        calls.put(name, rank == 0 ? send : () -> world.recv(in, LONG, INT, 0, 0));
    }

    private Request[] receives() throws MPIException {
        return new Request[] {MPI.REQUEST_NULL, world.iRecv(in, 1, INT, MPI.ANY_SOURCE, 0)};
    }

    private void addMessages() throws MPIException {
        addSend("send", () -> world.send(out, LONG, INT, 1, 0));
        addSend("sSend", () -> world.sSend(out, 1, INT, 1, 0));
        addSend("detachBuffer", () -> {
            world.bSend(out, LONG, INT, 1, 0);
            MPI.attachBuffer(MPI.detachBuffer());
        });
        addReceive("recv", () -> world.recv(in, 1, INT, other, 0));
        addReceive("probe", () -> world.recv(in, 1, INT, world.probe(other, 0).getSource(), 0));
        addReceive("mProbe", () -> {
            Message message = new Message();
            message.mProbe(other, 0, world);
            message.mRecv(in, 1, INT);
        });
        addReceive("waitFor", () -> receives()[1].waitFor());
        addReceive("waitAny", () -> Request.waitAny(receives()));
        addReceive("waitSome", () -> Request.waitSome(receives()));
        addReceive("waitAll", () -> Request.waitAll(receives()));
        addReceive("waitAllStatus", () -> Request.waitAllStatus(receives()));
        Prequest persistent = world.recvInit(in, 1, INT, other, 0);
        addReceive("Prequest", () -> {
            persistent.start();
            persistent.waitStatus();
        });
        calls.put("sendRecv", () -> world.sendRecv(out, 1, INT, other, 0, in, 1, INT, other, 0));
        calls.put("sendRecvReplace", () -> world.sendRecvReplace(in, 1, INT, other, 0, other, 0));
    }

    private void addCollectives() throws MPIException {
        int[] ones = {1, 1};
        int[] places = {0, 1};
        calls.put("barrier", world::barrier);
        calls.put("iBarrier", () -> world.iBarrier().waitFor());
        calls.put("bcast", () -> world.bcast(in, LONG, INT, 0));
        calls.put("gather", () -> world.gather(out, 1, INT, in, 1, INT, 0));
        calls.put("scatterv", () -> world.scatterv(out, ones, places, INT, in, 1, INT, 0));
        calls.put("allToAllv", () -> world.allToAllv(out, ones, places, INT, in, ones, places, INT));
        calls.put("allReduce", () -> world.allReduce(out, in, LONG, INT, SUM));
        calls.put("reduceScatter", () -> world.reduceScatter(out, in, ones, INT, SUM));
        calls.put("scan", () -> world.scan(out, in, 1, INT, SUM));
        CartComm ring = world.createCart(new int[] {2}, new boolean[] {true}, false);
        calls.put("neighborAllGather", () -> ring.neighborAllGather(out, 1, INT, in, 1, INT));
    }

    private void addCommunicators() throws MPIException {
        calls.put("dup and disconnect", () -> world.dup().disconnect());
        calls.put("split", () -> world.split(0, other).free());
        calls.put("create", () -> world.create(world.getGroup()).free());
        calls.put("createGroup", () -> world.createGroup(world.getGroup(), 0).free());
        calls.put(
                "createDistGraph",
                () -> world.createDistGraph(new int[] {rank}, new int[] {1}, new int[] {other}, MPI.INFO_NULL, false)
                        .free());
        calls.put(
                "createIntercomm and merge",
                () -> world.createIntercomm(MPI.COMM_SELF, 0, other, 0)
                        .merge(false)
                        .free());
        String port = rank == 0 ? Intracomm.openPort() : null;
        if (rank == 0) {
            Intracomm.publishName("interrupted", port);
        }
        calls.put("lookupName, accept and connect", () -> {
            Intercomm joined = rank == 0
                    ? MPI.COMM_SELF.accept(port, 0)
                    : MPI.COMM_SELF.connect(Intracomm.lookupName("interrupted"), 0);
            joined.disconnect();
        });
    }

    private void addWindows() throws MPIException {
        Group peer = world.getGroup().incl(new int[] {other});
        calls.put("Win and free", () -> new Win(in, 1, 1, MPI.INFO_NULL, world).free());
        Win win = new Win(MPI.newIntBuffer(4), 4, 1, MPI.INFO_NULL, world);
        calls.put("fence", () -> win.fence(0));
        calls.put("post, start, complete and waitFor", () -> {
            win.post(peer, 0);
            win.start(peer, 0);
            win.complete();
            win.waitFor();
        });
        calls.put("waitFor of an epoch", () -> {
            if (rank == 0) {
                win.post(peer, 0);
                win.waitFor();
            } else {
                win.start(peer, 0);
                win.complete();
            }
        });
        Win served = new Win(IntBuffer.allocate(4), 4, 1, MPI.INFO_NULL, world);
        calls.put("lock, fetchAndOp, rGet and flush", () -> {
            served.lock(MPI.LOCK_EXCLUSIVE, other, 0);
            served.fetchAndOp(out, in, INT, other, 0, SUM);
            served.flush(other);
            served.rGet(in, 1, INT, other, 0, 1, INT).waitFor();
            served.unlock(other);
        });
    }

    private void addFiles(String path) throws MPIException {
        int mode = MPI.MODE_RDWR | MPI.MODE_CREATE;
        calls.put("File and close", () -> new File(world, path, mode).close());
        File file = new File(world, path, mode);
        calls.put("setSize", () -> file.setSize(8));
        calls.put("setView", () -> file.setView(0, INT, INT, "native"));
        calls.put("writeAt and sync", () -> {
            file.writeAt(rank, out, 1, INT);
            file.sync();
        });
        calls.put("writeAtAll", () -> file.writeAtAll(rank, out, 1, INT));
        calls.put("iReadAtAll", () -> file.iReadAtAll(rank, in, 1, INT).waitFor());
        calls.put("writeShared", () -> file.writeShared(out, 1, INT));
        calls.put("writeOrdered", () -> file.writeOrdered(out, 1, INT));
        calls.put("seekShared", () -> file.seekShared(0, MPI.SEEK_SET));
    }
}
