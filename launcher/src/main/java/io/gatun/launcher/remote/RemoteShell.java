package io.gatun.launcher.remote;

import io.gatun.launcher.files.Allocation;
import io.gatun.launcher.input.Words;
import io.gatun.launcher.mapping.Host;
import java.util.ArrayList;
import java.util.List;

/**
 * The command that starts a helper on another host. It holds nothing of the job: programs, arguments, variables and the
 * secret travel on the helper's standard input, where no shell sees them.
 *
 * @param ssh the user's replacement for ssh, or empty
 * @param home Gatun's folder on the other host
 */
public record RemoteShell(String ssh, String home) {
    private static final List<String> SSH_OPTIONS = List.of(
            "-T", "-x", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=5", "-oServerAliveCountMax=3");

    List<String> command(Host host) {
        List<String> helper = List.of(
                "env", "JAVA_HOME=" + System.getProperty("java.home"), "sh", home + "/bin/gatun", Helper.COMMAND);
        // In a session of its own, so that Ctrl-C reaches only the launcher, which then stops the job in order.
        List<String> command = new ArrayList<>(List.of("setsid"));
        if (ssh.isBlank() && Allocation.isSlurm(System.getenv())) {
            // Through Slurm the ranks are accounted for and confined, and ssh is often closed.
            command.addAll(List.of(
                    "srun",
                    "--nodes=1",
                    "--ntasks=1",
                    "--ntasks-per-node=1",
                    "--nodelist=" + host.name(),
                    "--whole",
                    "--overlap",
                    "--mpi=none",
                    "--cpu-bind=none",
                    "--unbuffered",
                    "--quiet",
                    "--export=ALL"));
            command.addAll(helper);
            return command;
        }
        command.addAll(ssh.isBlank() ? List.of("ssh") : Words.split(ssh));
        command.addAll(SSH_OPTIONS);
        if (!host.user().isEmpty()) {
            command.addAll(List.of("-l", host.user()));
        }
        command.addAll(List.of("--", host.name(), "exec"));
        helper.forEach(word -> command.add("'" + word.replace("'", "'\\''") + "'"));
        return command;
    }
}
