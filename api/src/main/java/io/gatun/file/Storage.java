package io.gatun.file;

import io.gatun.Communicator;
import io.gatun.bindings.linux.DiskFile;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.IoVector;
import io.gatun.core.support.Daemons;
import io.gatun.file.FileException.Reason;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.locks.StampedLock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One rank's hold on a file: chooses how each access is carried out, and explains failures. Any thread may call. */
final class Storage {
    private final Communicator ranks;
    private final Path path;
    private final Scratch scratch;

    /** Closing waits for calls in progress: a closed descriptor's number may soon belong to another file. */
    private final StampedLock use = new StampedLock();

    private @Nullable Direct direct;
    private Cleaner.@Nullable Cleanable closing;
    private volatile boolean written;

    /** Whether any rank's view has gaps. If none has, ranks have nothing to gain from each other. */
    volatile boolean gapped;

    volatile boolean atomic;
    volatile Aggregation aggregation = Aggregation.DEFAULT;

    Storage(Communicator ranks, Path path) {
        this.ranks = ranks;
        this.path = path;
        scratch = new Scratch(ranks.channel().newArena());
    }

    /** The kernel would take the name of an entry in a zip file, say, for that of a file on disk. */
    static String nameOf(Path path) {
        if (!path.getFileSystem().equals(FileSystems.getDefault())) {
            throw new FileException(Reason.BAD_NAME, path.toUri() + " is not in the default file system");
        }
        return path.toString();
    }

    void open(Set<OpenMode> modes, boolean first) {
        int flags = OpenMode.flags(modes, first);
        if (Files.isDirectory(path)) {
            throw new FileException(Reason.BAD_NAME, "'" + path + "' is a folder");
        }
        try {
            DiskFile file = new DiskFile(nameOf(path), flags);
            closing = Daemons.whenUnreachable(this, file::close);
            direct = new Direct(file, scratch);
        } catch (ErrnoException e) {
            throw new FileException(path, e);
        }
    }

    long transfer(FileTransfer access) {
        return whileOpen(() -> transferAlone(access));
    }

    private long transferAlone(FileTransfer access) {
        noteWriting(access);
        return atomic ? direct().runAtomically(access) : direct().run(access);
    }

    /** Collective. */
    long transferTogether(FileTransfer access) {
        if (!gapped) {
            return transfer(access);
        }
        long[] bytes = new long[1];
        Outcome.run(ranks, () -> bytes[0] = whileOpen(() -> aggregateOrNot(access)));
        return bytes[0];
    }

    private long aggregateOrNot(FileTransfer asked) {
        if (atomic || ranks.size() == 1) {
            return transferAlone(asked);
        }
        DiskFile disk = direct().file();
        long[] size = new long[1];
        if (!asked.writing()) {
            Outcome.run(ranks, () -> size[0] = disk.size()); // A rank that failed alone would leave the others waiting.
        }
        FileTransfer access = asked.writing() || !asked.map().isAscending() ? asked : asked.within(size[0]);
        Spans spans = new Spans(ranks, access);
        Aggregation how = aggregation;
        if (!spans.areWorthAggregating(how.windowBytes())) {
            return transferAlone(access);
        }
        noteWriting(access);
        new TwoPhase(ranks, disk, scratch, access, spans, how).run();
        return access.bytes();
    }

    private void noteWriting(FileTransfer access) {
        if (access.writing()) {
            written = true;
        }
    }

    long size() {
        return whileOpen(() -> direct().file().size());
    }

    /** Changes the file in a way that {@link #flush()} must make lasting. */
    void change(Consumer<DiskFile> call) {
        whileOpen(() -> {
            written = true;
            call.accept(direct().file());
            return 0;
        });
    }

    void flush() {
        if (written) {
            change(DiskFile::flush);
        }
    }

    private long whileOpen(LongSupplier work) {
        long stamp = use.readLock();
        try {
            return work.getAsLong();
        } catch (ErrnoException e) {
            throw e.errno() == IoVector.EFAULT ? FileTransfer.lostBuffer(path, e) : new FileException(path, e);
        } catch (IllegalStateException e) {
            throw FileTransfer.lostBuffer(path, e);
        } finally {
            use.unlockRead(stamp);
            Reference.reachabilityFence(this);
        }
    }

    private Direct direct() {
        if (direct == null) {
            throw new FileException(Reason.CLOSED, path + " is closed");
        }
        return direct;
    }

    void close() {
        long stamp = use.writeLock();
        try (scratch) {
            direct = null;
            if (closing != null) {
                closing.clean();
            }
        } catch (ErrnoException e) {
            throw new FileException(path, e);
        } finally {
            use.unlockWrite(stamp);
            Reference.reachabilityFence(this);
        }
    }
}
