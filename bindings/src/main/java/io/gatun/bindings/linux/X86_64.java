package io.gatun.bindings.linux;

import io.gatun.bindings.generated.libc.Libc;
import io.gatun.bindings.generated.libc.epoll_event;

/** The processor that the bindings are generated on. */
final class X86_64 implements Architecture {
    @Override
    public int membarrierNumber() {
        return Libc.SYS_membarrier();
    }

    @Override
    public long epollEventBytes() {
        return epoll_event.sizeof();
    }

    @Override
    public long epollDataOffset() {
        return epoll_event.data$offset();
    }
}
