package io.gatun.core.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gatun.core.ProcessId;
import java.util.Map;

record Members(Map<Long, String> byJob) implements Membership {
    @Override
    public byte[] secret(ProcessId process) {
        long job = process.job();
        return byJob.containsKey(job) ? byJob.get(job).getBytes(UTF_8) : null;
    }

    @Override
    public boolean spansHosts() {
        return false;
    }
}
