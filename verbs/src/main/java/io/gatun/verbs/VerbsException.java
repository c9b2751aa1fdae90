package io.gatun.verbs;

import io.gatun.bindings.linux.ErrnoException;
import io.gatun.core.GatunException;

/** A call of the RDMA libraries failed. The message names call and error, and device, port and peer where known. */
public final class VerbsException extends GatunException {
    private static final long serialVersionUID = 1;

    private final int errno;

    VerbsException(ErrnoException cause, String where) {
        super(Kind.RESOURCE, where + ": " + cause.getMessage(), cause);
        this.errno = cause.errno();
    }

    public int errno() {
        return errno;
    }
}
