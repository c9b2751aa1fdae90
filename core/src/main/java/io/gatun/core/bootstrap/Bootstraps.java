package io.gatun.core.bootstrap;

import io.gatun.core.Setting;
import io.gatun.core.Settings;
import java.time.Duration;

/** Finds out who started this process. */
public final class Bootstraps {
    public static final Setting START_TIMEOUT =
            new Setting("start.timeout", "60", "Seconds to wait for other hosts, or for ranks that no launcher starts");

    private Bootstraps() {}

    public static Duration startTimeout(Settings settings) {
        return Duration.ofSeconds(
                settings.number(START_TIMEOUT, 1, Duration.ofDays(7).toSeconds()));
    }

    /** Joins the job that this process was started in, or makes a job of one rank. The caller closes the result. */
    public static Bootstrap detect(Settings settings) {
        return Invitation.isIn(settings) ? new LauncherBootstrap(Invitation.from(settings)) : new SoloBootstrap();
    }
}
