package io.gatun.launcher.facade;

import static io.gatun.mpi.checks.Checks.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.launcher.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import mpi.Info;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spawn, ports and names of the package mpi, in launched jobs. */
class OtherJobsTest {
    private static final Path SCRIPTS = Launch.ROOT.resolve("launcher/src/test/scripts");
    private static final List<String> JAVA =
            List.of("java", "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"));

    @TempDir
    Path folder;

    private void assertSpawns(Command parents) {
        assertThat(parents.env("GATUN_INTERFACES", "lo").run().assertSuccess())
                .containsExactlyInAnyOrder("0 of 2: [two words; $HOME] in " + folder + " with a=b", "1 of 2: [] last");
    }

    @Test
    void spawnsSeveralProgramsThatSeeTheParentsNames() {
        assertSpawns(Launch.gatun("run", "-n", 2, JAVA, Family.class.getName(), folder));
    }

    @Test
    @Tag("cluster")
    void spawnsUnderOtherLaunchersToo() {
        List<String> java = List.of(
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                Launch.CLASS_PATH + ":" + System.getProperty("java.class.path"));
        String openMpi = "mpirun.openmpi --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 2";
        for (String command : List.of("mpirun.mpich -n 2", openMpi)) {
            List<String> launcher = List.of(command.split(" "));
            assertSpawns(Command.of(SCRIPTS.resolve("isolated"), launcher, java, Family.class.getName(), folder));
        }
    }

    @Test
    void aSourceFileSpawnsItselfAndItsFailureFailsTheJob() throws IOException {
        Files.writeString(folder.resolve("Twice.java"), """
                import mpi.*;
                void main(String[] args) throws MPIException {
                    MPI.Init(args);
                    if (args.length == 0) {
                        MPI.COMM_SELF.spawn("java", new String[] {"Twice.java", "child"}, 1, MPI.INFO_NULL, 0, null).disconnect();
                    } else {
                        Intercomm.getParent().disconnect();
                        IO.println("the child ran");
                        System.exit(7);
                    }
                    MPI.Finalize();
                }""");
        Command.Result result =
                Launch.gatun("run", "-n", 1, "Twice.java").in(folder).run();
        assertThat(result.out()).isEqualTo("the child ran\n");
        assertThat(result.status()).isEqualTo(MPI.ERR_SPAWN);
        assertThat(result.err()).contains("A spawned job failed", "exited with status 7");
    }

    @Test
    void aFinalizeThatThrowsStillEndsTheJob() {
        Command.Result result =
                Launch.gatun("run", "-n", 1, JAVA, FailingChild.class.getName()).run();
        assertThat(result.out()).as(result.err()).isEqualTo("finalized: true\n");
        assertThat(result.status()).isZero();
    }

    @Test
    @Tag("cluster")
    void jobsOnSeveralHostsFindANameAndJoin() {
        String script =
                "\"$0\" run --host alpha,beta \"$@\" server & \"$0\" run --host localhost,beta \"$@\" client && wait $!";
        assertThat(Command.of(
                                SCRIPTS.resolve("with-ssh-hosts"),
                                "sh",
                                "-c",
                                script,
                                Launch.GATUN,
                                JAVA,
                                Service.class.getName())
                        .env("GATUN_NAMES", "shared by both")
                        .run()
                        .assertSuccess())
                .containsExactlyInAnyOrder("server 0 got 3", "server 1 got 3", "client 0 got 3", "client 1 got 3");
    }

    /** The last rank of the server publishes, and the first of the client, which is on another host, looks up. */
    static final class Service {
        public static void main(String[] args) throws Exception {
            MPI.Init(args);
            MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
            int rank = MPI.COMM_WORLD.getRank();
            boolean serving = args[0].equals("server");
            String port = serving && rank == 1 ? Intracomm.openPort() : null;
            if (port != null) {
                Intracomm.publishName("service", port);
            }
            for (int tries = 600; !serving && rank == 0 && port == null && tries > 0; tries--) {
                try {
                    port = Intracomm.lookupName("service");
                } catch (MPIException notYet) {
                    Thread.sleep(100);
                }
            }
            Intercomm other = serving ? MPI.COMM_WORLD.accept(port, 1) : MPI.COMM_WORLD.connect(port, 0);
            int[] all = new int[2];
            other.allToAll(new int[] {rank + 1, rank + 1}, 1, MPI.INT, all, 1, MPI.INT);
            System.out.println(args[0] + " " + rank + " got " + (all[0] + all[1]));
            other.disconnect();
            MPI.Finalize();
        }
    }

    static final class Family {
        public static void main(String[] args) throws MPIException {
            MPI.Init(args);
            MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
            if (Intercomm.getParent().isNull()) {
                parent(MPI.COMM_WORLD, args[0]);
            } else {
                child(MPI.COMM_WORLD, args);
            }
            MPI.Finalize();
        }

        private static void parent(Intracomm world, String folder) throws MPIException {
            int[] codes = {-1, -1};
            Info elsewhere = new Info();
            elsewhere.set("host", "elsewhere.invalid");
            assertFails(MPI.ERR_SPAWN, () -> world.spawn("no-such-program", null, 2, MPI.INFO_NULL, 0, codes));
            assertThat(codes).containsOnly(MPI.ERR_SPAWN);
            MPI.COMM_SELF.setErrhandler(MPI.ERRORS_RETURN);
            assertFails(MPI.ERR_SPAWN, () -> MPI.COMM_SELF.spawn("java", null, 1, elsewhere, 0, null), "root's host");
            assertFails(MPI.ERR_NAME, () -> Intracomm.lookupName("nobody"), "nobody");
            assertFails(MPI.ERR_ARG, () -> Intracomm.unpublishName(null, "port"), "null");
            assertFails(MPI.ERR_PORT, () -> world.accept("not a port", 0));
            assertFails(MPI.ERR_PORT, () -> Intracomm.closePort("not a port"));

            String port = world.getRank() == 1 ? Intracomm.openPort() : null;
            if (port != null) {
                Intracomm.publishName("parents", port);
            }
            Info place = new Info();
            place.set("wdir", folder);
            place.set("env", "FIRST=1\r\nSECOND=a=b");
            String[][] words = {{Family.class.getName(), "two words; $HOME"}, {Family.class.getName()}};
            Intercomm children = world.spawnMultiple(
                    new String[] {"java", "java"},
                    words,
                    new int[] {1, 1},
                    new Info[] {place, MPI.INFO_NULL},
                    0,
                    codes);
            assertThat(codes).containsOnly(MPI.SUCCESS);
            assertThat(children.getRemoteSize()).isEqualTo(2);
            children.disconnect();
            world.accept(port, 1).disconnect();
            if (port != null) {
                Intracomm.unpublishName("parents", port);
                assertFails(MPI.ERR_SERVICE, () -> Intracomm.unpublishName("parents", port));
                Intracomm.closePort(port);
            }
        }

        private static void child(Intracomm world, String[] args) throws MPIException {
            assertThat(Intercomm.getParent().getName()).isEqualTo("MPI_COMM_PARENT");
            Intercomm.getParent().disconnect();
            assertThat(Intercomm.getParent().isNull()).isTrue();
            world.connect(world.getRank() == 0 ? Intracomm.lookupName("parents") : null, 0)
                    .disconnect();
            String place = "in " + Path.of("").toAbsolutePath() + " with " + System.getenv("SECOND");
            System.out.println(world.getRank() + " of " + world.getSize() + ": " + List.of(args) + " "
                    + (world.getAttr(MPI.APPNUM).equals(0) ? place : "last"));
        }
    }

    static final class FailingChild {
        public static void main(String[] args) throws MPIException {
            MPI.Init(args);
            if (!Intercomm.getParent().isNull()) {
                Intercomm.getParent().disconnect();
                System.exit(7);
            }
            MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
            String[] words = {FailingChild.class.getName()};
            MPI.COMM_WORLD.spawn("java", words, 1, MPI.INFO_NULL, 0, null).disconnect();
            assertFails(MPI.ERR_SPAWN, MPI::Finalize);
            System.out.println("finalized: " + MPI.isFinalized());
        }
    }
}
