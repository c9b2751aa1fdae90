package io.gatun.bindings.linux;

import io.gatun.bindings.generated.libc.Libc;

/** What differs between processors. Everything else that the bindings use is the same on x86-64 and AArch64. */
record Architecture(int membarrierNumber, long epollEventBytes, long epollDataOffset) {

    /** The processor that the bindings are generated on. Its {@code epoll_event} is packed. */
    static final Architecture X86_64 = new Architecture(Libc.SYS_membarrier(), 12, 4);

    /** System calls have the numbers of {@code asm-generic/unistd.h}. */
    static final Architecture AARCH64 = new Architecture(283, 16, 8);

    static final Architecture CURRENT = of(System.getProperty("os.name"), System.getProperty("os.arch"));

    static Architecture of(String system, String processor) {
        if (system.equals("Linux") && (processor.equals("amd64") || processor.equals("aarch64"))) {
            return processor.equals("amd64") ? X86_64 : AARCH64;
        }
        throw new UnsupportedOperationException(
                "Gatun runs on Linux on x86-64 or AArch64, not on " + system + " on " + processor);
    }
}
