package io.gatun.bindings.linux;

import io.gatun.bindings.generated.libc.Libc;
import io.gatun.bindings.generated.libc.rlimit;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The limits that {@code ulimit} shows. Any thread may call; a change holds for the whole process. */
public enum ResourceLimit {
    LOCKED_BYTES(Libc.RLIMIT_MEMLOCK()),
    OPEN_FILES(Libc.RLIMIT_NOFILE());

    public static final long UNLIMITED = Long.MAX_VALUE;

    /** The limit in force, and the most that it can be raised to without privilege. */
    public record Value(long soft, long hard) {}

    private static final long INFINITY = -1;
    private static final CFunction GET = CFunction.returningInt("getrlimit");
    private static final CFunction SET = CFunction.returningInt("setrlimit");

    private final int code;

    ResourceLimit(int code) {
        this.code = code;
    }

    public Value get() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limit = rlimit.allocate(arena);
            GET.call(code, limit.address(), 0);
            long soft = rlimit.rlim_cur(limit);
            long hard = rlimit.rlim_max(limit);
            return new Value(soft < 0 ? UNLIMITED : soft, hard < 0 ? UNLIMITED : hard);
        }
    }

    public void set(long soft, long hard) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limit = rlimit.allocate(arena);
            rlimit.rlim_cur(limit, soft == UNLIMITED ? INFINITY : soft);
            rlimit.rlim_max(limit, hard == UNLIMITED ? INFINITY : hard);
            SET.call(code, limit.address(), 0);
        }
    }

    /** Raises the soft limit to the hard one, and returns it. */
    public long raise() {
        Value limit = get();
        if (limit.soft() < limit.hard()) {
            set(limit.hard(), limit.hard());
        }
        return limit.hard();
    }
}
