package io.gatun.core.bootstrap;

import io.gatun.core.control.JobIdentity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A job of one rank. */
final class SoloBootstrap extends Bootstrap {
    SoloBootstrap() {
        super(0, JobIdentity.create(1));
    }

    @Override
    public List<String> allGather(String mine) {
        return List.of(mine);
    }

    @Override
    public void abort(int status, String reason, @Nullable Throwable cause) {
        // No other process needs to be ended, but there is no launcher to say why either.
        System.err.println("gatun: " + reason);
    }
}
