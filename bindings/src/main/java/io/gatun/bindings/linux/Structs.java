package io.gatun.bindings.linux;

/**
 * Sizes and offsets of the C structs that every rank uses as it starts. Their generated classes make layouts and handles,
 * which would cost it tens of milliseconds. A test compares these numbers with those classes.
 */
final class Structs {

    static final long IOVEC_BYTES = 16;
    static final long IOV_LEN = 8;

    static final long MSGHDR_BYTES = 56;
    static final long MSG_IOV = 16;
    static final long MSG_IOVLEN = 24;
    static final long MSG_CONTROL = 32;
    static final long MSG_CONTROLLEN = 40;
    static final long MSG_FLAGS = 48;

    static final long CMSGHDR_BYTES = 16;
    static final long CMSG_LEVEL = 8;
    static final long CMSG_TYPE = 12;

    static final int UCRED_BYTES = 12;
    static final long UCRED_UID = 4;

    static final long POLLFD_BYTES = 8;
    static final long POLL_EVENTS = 4;
    static final long POLL_REVENTS = 6;

    static final long PMIX_PROC_BYTES = 260;
    static final long PMIX_PROC_RANK = 256;
    static final long PMIX_VALUE_BYTES = 32;
    static final long PMIX_VALUE_DATA = 8;
    static final long PMIX_INFO_VALUE = 520;

    private Structs() {}
}
