package io.gatun.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.processes.Command;
import io.gatun.launcher.programs.Hoard;
import io.gatun.launcher.programs.Latecomer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Starts of the kinds that crash other libraries. {@code -Dstarts=200} runs longer. */
class StartsTest {
    private static final String FORBID_CROSS_MEMORY_ATTACH = """
            #include <errno.h>
            #include <linux/filter.h>
            #include <linux/seccomp.h>
            #include <stddef.h>
            #include <sys/prctl.h>
            #include <sys/syscall.h>
            #include <unistd.h>

            int main(int count, char **words) {
              struct sock_filter rules[] = {
                  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)};
              struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
              if (count < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
                  || syscall(SYS_process_vm_readv, getpid(), 0, 0, 0, 0, 0) != -1) {
                return 99;
              }
              return execvp(words[1], words + 1);
            }
            """;

    @TempDir
    private Path folder;

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS) // Each launch has a limit of its own.
    void newProcessesOfSeveralUnboundProgramsStartWithRandomDelays() throws IOException {
        for (int seed = 0; seed < Integer.getInteger("starts", 2); seed++) {
            String program = "java -cp '%s' %s %d".formatted(Launch.TEST_CLASSES, Latecomer.class.getName(), seed);
            Path app = Files.writeString(folder.resolve("app"), "-np 1 " + program + "\n-np 2 " + program + "\n");
            String transport = seed % 4 == 1 ? "tcp" : "shm";
            assertThat(Launch.gatun("run", "--bind-to", "none", "--transports", transport, "--app", app)
                            .run()
                            .assertSuccess())
                    .as("seed %d", seed)
                    .hasSize(3)
                    .allMatch(line -> line.contains("is right over " + transport));
        }
    }

    @Test
    @Tag("cluster")
    void aContainerWithATinyDevShmThatForbidsCrossMemoryAttachRunsTheJob() throws IOException {
        Path forbid = folder.resolve("forbid");
        Path source = Files.writeString(folder.resolve("forbid.c"), FORBID_CROSS_MEMORY_ATTACH);
        Command.of("gcc", "-o", forbid, source).run().assertSuccess();
        String script = "mount -t tmpfs -o size=64k tmpfs /dev/shm && exec \"$@\"";
        List<Object> container =
                List.of(OtherLaunchersTest.SCRIPTS.resolve("isolated"), "sh", "-c", script, "sh", forbid);
        assertThat(Command.of(container, Launch.GATUN, "run", "-n", 2, Launch.java(Hoard.class))
                        .run()
                        .assertSuccess())
                .hasSize(2)
                .allMatch(line -> line.contains("is right over shm"));
    }
}
