package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.gatun.bindings.generated.files.Files;
import io.gatun.bindings.generated.files.flock;
import io.gatun.bindings.generated.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * An open file. Unlike the JDK's channels it tells error numbers, an interrupt does not close it, and its locks also
 * hold between threads that opened the file separately. Any thread may call, until its owner closes it.
 */
public final class DiskFile implements AutoCloseable {
    public static final int READ_ONLY = Files.O_RDONLY();
    public static final int WRITE_ONLY = Files.O_WRONLY();
    public static final int READ_WRITE = Files.O_RDWR();
    public static final int CREATE = Files.O_CREAT();
    public static final int EXCLUSIVE = Files.O_EXCL();

    public static final int EACCES = Files.EACCES();
    public static final int EBUSY = Files.EBUSY();
    public static final int EDQUOT = Files.EDQUOT();
    public static final int EEXIST = Files.EEXIST();
    public static final int EFBIG = Files.EFBIG();
    public static final int EISDIR = Files.EISDIR();
    public static final int ELOOP = Files.ELOOP();
    public static final int ENAMETOOLONG = Files.ENAMETOOLONG();
    public static final int ENOENT = Files.ENOENT();
    public static final int ENOSPC = Files.ENOSPC();
    public static final int ENOTDIR = Files.ENOTDIR();
    public static final int EROFS = Files.EROFS();
    public static final int ETXTBSY = Files.ETXTBSY();

    /** Reading and writing for all, less the umask. */
    private static final int PERMISSIONS = 0b110_110_110;

    private static final CFunction OPEN = CFunction.returningInt("open");
    private static final CFunction UNLINK = CFunction.returningInt("unlink");
    private static final CFunction FDATASYNC = CFunction.returningInt("fdatasync");
    private static final CFunction POSIX_FALLOCATE = CFunction.returningInt("posix_fallocate");
    private static final MemorySegment PREAD =
            Linker.nativeLinker().defaultLookup().findOrThrow("pread");
    private static final MemorySegment PWRITE =
            Linker.nativeLinker().defaultLookup().findOrThrow("pwrite");

    /** Takes the memory as a segment, so that its arena cannot close during the call. */
    private static final MethodHandle TRANSFER = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG), Errno.CAPTURE);

    private final int descriptor;

    public DiskFile(String path, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            descriptor = (int) OPEN.call(arena.allocateFrom(path).address(), flags | Files.O_CLOEXEC(), PERMISSIONS);
        }
    }

    public static void delete(String path) {
        try (Arena arena = Arena.ofConfined()) {
            UNLINK.call(arena.allocateFrom(path).address(), 0, 0);
        }
    }

    /** Reads into native memory and returns the count, which is short only at the end of the file. */
    public long read(long position, MemorySegment into, long offset, long bytes) {
        return transfer("pread", PREAD, position, into.asSlice(offset, bytes));
    }

    /** Writes all of some native memory. */
    public void write(long position, MemorySegment from, long offset, long bytes) {
        if (transfer("pwrite", PWRITE, position, from.asSlice(offset, bytes)) < bytes) {
            throw new ErrnoException("pwrite", ENOSPC);
        }
    }

    private long transfer(String name, MemorySegment function, long position, MemorySegment memory) {
        long done = 0;
        while (done < memory.byteSize()) {
            long count = invoke(function, memory.asSlice(done), position + done);
            if (count == 0) {
                break;
            } else if (count > 0) {
                done += count;
            } else if (Errno.last() != Errno.EINTR) {
                throw new ErrnoException(name, Errno.last());
            }
        }
        return done;
    }

    private long invoke(MemorySegment function, MemorySegment memory, long position) {
        try {
            return (long)
                    TRANSFER.invokeExact(function, Errno.state(), descriptor, memory, memory.byteSize(), position);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    public long size() {
        return MemoryFiles.LSEEK.call(descriptor, 0, Libc.SEEK_END());
    }

    public void resize(long bytes) {
        MemoryFiles.FTRUNCATE.call(descriptor, bytes, 0);
    }

    /** Sets disk space aside for the first {@code bytes}, and makes the file at least that long. */
    public void reserve(long bytes) {
        long errno;
        do {
            errno = POSIX_FALLOCATE.invoke(descriptor, 0, bytes, 0, 0, 0);
        } while (errno == Errno.EINTR);
        POSIX_FALLOCATE.check(-errno);
    }

    /** Waits until what was written is on the storage device. A file that has none, such as /dev/null, is left alone. */
    public void flush() {
        long result = FDATASYNC.attempt(descriptor, 0, 0);
        if (result != -Errno.EINVAL) {
            FDATASYNC.check(result);
        }
    }

    /** Waits for a lock on at least one byte. Only readers share it. */
    public void lock(long position, long bytes, boolean writing) {
        setLock(position, bytes, writing ? Files.F_WRLCK() : Files.F_RDLCK());
    }

    public void unlock(long position, long bytes) {
        setLock(position, bytes, Files.F_UNLCK());
    }

    private void setLock(long position, long bytes, int type) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment range = arena.allocate(flock.layout());
            range.set(JAVA_SHORT, flock.l_type$offset(), (short) type);
            range.set(JAVA_LONG, flock.l_start$offset(), position);
            range.set(JAVA_LONG, flock.l_len$offset(), bytes);
            Descriptors.FCNTL.call(descriptor, Files.F_OFD_SETLKW(), range.address());
        }
    }

    /** A network file system may report a failed write only here. */
    @Override
    public void close() {
        Descriptors.close(descriptor);
    }
}
