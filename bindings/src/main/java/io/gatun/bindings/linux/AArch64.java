package io.gatun.bindings.linux;

/** System calls have the numbers of {@code asm-generic/unistd.h}, and {@code epoll_event} is not packed. */
final class AArch64 implements Architecture {
    @Override
    public int membarrierNumber() {
        return 283;
    }

    @Override
    public long epollEventBytes() {
        return 16;
    }

    @Override
    public long epollDataOffset() {
        return 8;
    }
}
