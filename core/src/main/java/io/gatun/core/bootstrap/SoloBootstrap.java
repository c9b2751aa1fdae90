package io.gatun.core.bootstrap;

import io.gatun.core.support.Secrets;
import java.util.List;

/** A job of one rank. */
final class SoloBootstrap implements Bootstrap {
    private final long jobId = Secrets.newJobId();
    private final byte[] secret = Secrets.newBytes(32);

    @Override
    public int rank() {
        return 0;
    }

    @Override
    public int size() {
        return 1;
    }

    @Override
    public long jobId() {
        return jobId;
    }

    @Override
    public byte[] secret() {
        return secret.clone();
    }

    @Override
    public List<String> allGather(String mine) {
        return List.of(mine);
    }

    @Override
    public void abort(int status, String reason) {
        // No other process needs to be ended, but there is no launcher to say why either.
        System.err.println("gatun: " + reason);
    }

    @Override
    public void close() {
        // Nobody waits to hear of it.
    }
}
