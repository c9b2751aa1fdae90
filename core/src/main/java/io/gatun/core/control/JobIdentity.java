package io.gatun.core.control;

import io.gatun.core.support.Secrets;
import java.nio.charset.StandardCharsets;

/** What all ranks and nodes of a job share. The id is random, and not secret. */
public record JobIdentity(long id, int size, String secret) {
    public static JobIdentity create(int size) {
        return new JobIdentity(Secrets.newJobId(), size, Secrets.newText());
    }

    public byte[] secretBytes() {
        return secret.getBytes(StandardCharsets.UTF_8);
    }

    /** Leaves the secret out. */
    @Override
    public String toString() {
        return "job " + Long.toHexString(id) + " of " + size + " ranks";
    }
}
