package io.gatun.launcher.facade;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.launcher.Launch;
import io.gatun.mpi.checks.Endings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** This module is compiled against the other package mpi, so the program here is text. */
class MpjRunTest {
    private static final String PROGRAM = """
            import mpi.*;

            public class Old {
                public static void main(String[] args) {
                    String[] own = MPI.Init(args);
                    int rank = MPI.COMM_WORLD.Rank();
                    if (rank == 1 && args[3].equals("abort")) MPI.COMM_WORLD.Abort(5);
                    if (rank == 1 && args[3].equals("throw")) MPI.COMM_WORLD.Send(own, 0, 1, MPI.INT, 0, 0);
                    MPI.COMM_WORLD.Barrier();
                    System.out.println(rank + " " + String.join(",", args) + " " + String.join(",", own) + " "
                            + System.getProperty("word") + " " + new java.io.File("here").exists() + Helper.MARK);
                    MPI.Finalize();
                }
            }

            class Helper {
                static String MARK = "!";
            }
            """;

    @TempDir
    static Path folder;

    @BeforeAll
    static void build() throws Exception {
        String jars = Launch.gatun("classpath", "--api", "mpj").run().out().strip();
        Path lib = Files.createDirectory(folder.resolve("lib"));
        tool("javac", "-cp", jars, Files.writeString(folder.resolve("Old.java"), PROGRAM));
        tool("jar", "cfe", folder.resolve("old.jar"), "Old", "-C", folder, "Old.class");
        Files.move(folder.resolve("Helper.class"), lib.resolve("Helper.class"));
        Files.createFile(lib.resolve("here"));
        Files.writeString(folder.resolve("machines"), "localhost\r\n");
    }

    private static void tool(String name, Object... words) {
        String[] arguments = List.of(words).stream().map(Object::toString).toArray(String[]::new);
        assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }

    private static Command.Result mpjrun(String line) {
        return Command.of(Launch.HOME.resolve("bin/mpjrun"), List.of(line.split(" ", -1)))
                .in(folder)
                .run();
    }

    @Test
    void aProgramGetsItsArgumentsBothWays() {
        assertThat(mpjrun("-np 2 -cp lib -Dword=w Old a : -x").assertSuccess())
                .containsExactlyInAnyOrder(
                        "0 0,2,smpdev,a,:,-x a,:,-x w false!", "1 1,2,smpdev,a,:,-x a,:,-x w false!");
    }

    @Test
    void aJarRunsOnTheMachinesInAnotherFolderWithOptionsAfterIt() {
        assertThat(mpjrun("-dev niodev -wdir lib -cp . -jar old.jar a -np 1").assertSuccess())
                .containsExactly("0 0,1,niodev,a a null true!");
    }

    @Test
    void abortAndAnUncaughtExceptionEndTheJob() {
        assertThat(mpjrun("-np 2 -cp lib Old abort").assertFailure(5)).contains("rank 1", "Abort(5)");
        assertThat(mpjrun("-np 2 -cp lib Old throw").assertFailure(1))
                .contains("rank 1", "String[]")
                .doesNotContain("--api");
    }

    @Test
    void badOptionsAreNamed() {
        assertThat(mpjrun("-np two Old").assertFailure(2)).contains("-np", "'two'");
        assertThat(mpjrun("-dev fast Old").assertFailure(2)).contains("'fast'", "multicore");
        assertThat(mpjrun("-machinesfile nowhere Old").assertFailure(2)).contains("nowhere");
    }

    @Test
    void theWrongDialectGetsTheRightOption() {
        assertThat(Launch.gatun("run", "-n", 1, "java", "Old").in(folder).run().assertFailure(1))
                .endsWith("--api mpj");
        assertThat(Launch.gatun("run", "-n", 1, "Old.java").in(folder).run().assertFailure(2))
                .endsWith("--api mpj");
        assertThat(Launch.gatun("run", "--api", "mpj", "-n", 1, Launch.java(Endings.class, "abort"))
                        .run()
                        .assertFailure(1))
                .endsWith("--api mpi");
    }

    @Test
    void theExampleRuns() {
        Path example = Launch.ROOT.resolve("examples/MpjMatrix.java");
        assertThat(Launch.gatun("run", "--api", "mpj", "-n", 2, example, 5)
                        .run()
                        .assertSuccess())
                .containsExactly("the 10 elements of the product add up to 55");
    }
}
