package io.gatun.file;

import io.gatun.bindings.linux.DiskFile;
import io.gatun.bindings.linux.Errno;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.core.GatunException;
import java.nio.file.Path;
import java.util.Map;

/** A call on a {@link ParallelFile} failed because of the file, or of the mode that it was opened in. Immutable. */
public final class FileException extends GatunException {
    private static final long serialVersionUID = 1;

    /** Why. */
    public enum Reason {
        NO_SUCH_FILE,
        EXISTS,
        /** The name is too long, names a folder, or is not in the default file system. */
        BAD_NAME,
        /** Permission is denied, or the file was opened for writing only. */
        ACCESS,
        /** The file system is read-only, or the file was opened for reading only. */
        READ_ONLY,
        IN_USE,
        NO_SPACE,
        QUOTA,
        /** The open modes contradict each other. */
        MODE,
        /** The file was opened for sequential access, and the call is not sequential. */
        SEQUENTIAL,
        CLOSED,
        /** Any other failure of the system. */
        IO
    }

    private static final Map<Integer, Reason> BY_ERRNO = Map.ofEntries(
            Map.entry(DiskFile.ENOENT, Reason.NO_SUCH_FILE),
            Map.entry(DiskFile.EEXIST, Reason.EXISTS),
            Map.entry(DiskFile.ENAMETOOLONG, Reason.BAD_NAME),
            Map.entry(DiskFile.ENOTDIR, Reason.BAD_NAME),
            Map.entry(DiskFile.EISDIR, Reason.BAD_NAME),
            Map.entry(DiskFile.ELOOP, Reason.BAD_NAME),
            Map.entry(DiskFile.EACCES, Reason.ACCESS),
            Map.entry(Errno.EPERM, Reason.ACCESS),
            Map.entry(DiskFile.EROFS, Reason.READ_ONLY),
            Map.entry(DiskFile.EBUSY, Reason.IN_USE),
            Map.entry(DiskFile.ETXTBSY, Reason.IN_USE),
            Map.entry(DiskFile.ENOSPC, Reason.NO_SPACE),
            Map.entry(DiskFile.EFBIG, Reason.NO_SPACE),
            Map.entry(DiskFile.EDQUOT, Reason.QUOTA));

    private final Reason reason;

    FileException(Reason reason, String message) {
        super(Kind.FILE, message);
        this.reason = reason;
    }

    FileException(Path path, ErrnoException cause) {
        super(Kind.FILE, path + ": " + cause.getMessage(), cause);
        reason = BY_ERRNO.getOrDefault(cause.errno(), Reason.IO);
    }

    public Reason reason() {
        return reason;
    }
}
