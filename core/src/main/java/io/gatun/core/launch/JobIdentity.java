package io.gatun.core.launch;

import io.gatun.core.support.Secrets;

/** What all nodes of a job share. */
public record JobIdentity(long id, int size, String secret) {
    public static JobIdentity create(int size) {
        return new JobIdentity(Secrets.newJobId(), size, Secrets.newText());
    }

    /** Leaves the secret out. */
    @Override
    public String toString() {
        return "job " + Long.toHexString(id) + " of " + size + " ranks";
    }
}
