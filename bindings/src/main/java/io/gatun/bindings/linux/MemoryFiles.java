package io.gatun.bindings.linux;

import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.Arena;

/** Anonymous files of fixed size that processes share. Any thread may call; callers own what they get. */
public final class MemoryFiles {
    /** The address space that is left to the JVM, which crashes when it cannot get any. */
    private static final long SPARE_BYTES = 64L << 20;

    /** Smaller mappings, such as a link's, may take from that. */
    private static final long LARGE_BYTES = 1 << 20;

    private static final int SEALS = Libc.F_SEAL_SHRINK() | Libc.F_SEAL_GROW() | Libc.F_SEAL_SEAL();
    private static final CFunction MEMFD_CREATE = CFunction.returningInt("memfd_create");
    static final CFunction FTRUNCATE = CFunction.returningInt("ftruncate");
    static final CFunction LSEEK = CFunction.returningLong("lseek");
    private static final CFunction MMAP = CFunction.returningLong("mmap");
    private static final CFunction MUNMAP = CFunction.returningInt("munmap");
    private static final CFunction FALLOCATE = CFunction.returningInt("fallocate");

    private MemoryFiles() {}

    /** Creates a zeroed file whose size can never change, and returns its descriptor. The name is only a label. */
    public static int create(String name, long bytes) {
        int file;
        try (Arena arena = Arena.ofConfined()) {
            int flags = Libc.MFD_CLOEXEC() | Libc.MFD_ALLOW_SEALING();
            file = (int) MEMFD_CREATE.call(arena.allocateFrom(name).address(), flags, 0);
        }
        try {
            FTRUNCATE.call(file, bytes, 0);
            Descriptors.FCNTL.call(file, Libc.F_ADD_SEALS(), SEALS);
            return file;
        } catch (ErrnoException e) {
            Descriptors.close(file);
            throw e;
        }
    }

    /**
     * The size of a file from {@link #create}, in any process.
     *
     * @throws IllegalArgumentException if its size is not sealed, so that a mapping of it could raise SIGBUS
     */
    public static long sealedSize(int file) {
        long seals = Descriptors.FCNTL.attempt(file, Libc.F_GET_SEALS(), 0);
        if (seals < 0 || (seals & SEALS) != SEALS) {
            throw new IllegalArgumentException("descriptor " + file + " is not a memory file of sealed size");
        }
        return LSEEK.call(file, 0, Libc.SEEK_END());
    }

    /**
     * Maps part of a file, shared and writable, and returns its address. The mapping outlives the descriptor. It is
     * refused if it would leave the JVM too few mappings or too little address space.
     */
    public static long map(int file, long offset, long bytes) {
        return map(file, offset, bytes, false);
    }

    /** As {@link #map}, for a mapping that only saves copies. It leaves more room for those that are needed. */
    public static long mapOptional(int file, long bytes) {
        return map(file, 0, bytes, true);
    }

    private static long map(int file, long offset, long bytes, boolean optional) {
        MappingBudget.take(optional);
        try {
            if (optional || bytes >= LARGE_BYTES) {
                // A mapping may run past the end of its file, which tells whether "ulimit -v" leaves that much.
                long wanted = bytes + SPARE_BYTES + (optional ? bytes : 0);
                MUNMAP.call(mmap(file, offset, wanted), wanted, 0);
            }
            return mmap(file, offset, bytes);
        } catch (ErrnoException e) {
            MappingBudget.give();
            throw e;
        }
    }

    private static long mmap(int file, long offset, long bytes) {
        return MMAP.call(0, bytes, Libc.PROT_READ() | Libc.PROT_WRITE(), Libc.MAP_SHARED(), file, offset);
    }

    /** Ends a whole mapping. */
    public static void unmap(long address, long bytes) {
        MUNMAP.call(address, bytes, 0);
        MappingBudget.give();
    }

    /** Zeroes a range and gives its whole pages back to the system. Returns false if the system refuses. */
    public static boolean punchHole(int file, long offset, long bytes) {
        return FALLOCATE.attempt(file, Libc.FALLOC_FL_PUNCH_HOLE() | Libc.FALLOC_FL_KEEP_SIZE(), offset, bytes, 0, 0)
                == 0;
    }
}
