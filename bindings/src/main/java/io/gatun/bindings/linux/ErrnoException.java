package io.gatun.bindings.linux;

/** A native call failed. The message names the call, the error number and its text. */
public final class ErrnoException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int errno;

    public ErrnoException(String call, int errno) {
        super(call + " failed: " + Errno.describe(errno));
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }

    /** Whether the process or the system had no descriptor left. */
    public boolean isOutOfDescriptors() {
        return errno == Errno.EMFILE || errno == Errno.ENFILE;
    }

    /** Whether descriptors or the kernel's memory ran out, so that the same call may work later. */
    public boolean isShortage() {
        return isOutOfDescriptors() || errno == Errno.ENOMEM || errno == Errno.ENOBUFS || errno == Errno.ETOOMANYREFS;
    }
}
