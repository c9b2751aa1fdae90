package io.gatun.bindings.linux;

/** What differs between processors. Everything else that the bindings use is the same on x86-64 and AArch64. */
sealed interface Architecture permits X86_64, AArch64 {
    Architecture CURRENT = of(System.getProperty("os.name"), System.getProperty("os.arch"));

    static Architecture of(String system, String processor) {
        if (system.equals("Linux") && processor.equals("amd64")) {
            return new X86_64();
        }
        if (system.equals("Linux") && processor.equals("aarch64")) {
            return new AArch64();
        }
        throw new UnsupportedOperationException(
                "Gatun runs on Linux on x86-64 or AArch64, not on " + system + " on " + processor);
    }

    int membarrierNumber();

    long epollEventBytes();

    long epollDataOffset();
}
