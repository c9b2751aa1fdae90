package io.gatun;

import io.gatun.core.bootstrap.Bootstrap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Lets the processes of a {@link ProcessJob} meet through files, whatever network they have. */
final class FolderBootstrap implements Bootstrap {
    private final Path folder;
    private final int rank;
    private final int size;
    private int round;

    FolderBootstrap(Path folder, int rank, int size) {
        this.folder = folder;
        this.rank = rank;
        this.size = size;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long jobId() {
        return folder.hashCode();
    }

    @Override
    public byte[] secret() {
        try {
            return Files.readAllBytes(folder.resolve("secret"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public List<String> allGather(String mine) {
        round++;
        try {
            Path draft = Files.writeString(folder.resolve("draft-" + rank), mine);
            Files.move(draft, folder.resolve(round + "-" + rank), StandardCopyOption.ATOMIC_MOVE);
            List<String> all = new ArrayList<>();
            while (all.size() < size) {
                Path file = folder.resolve(round + "-" + all.size());
                if (Files.exists(file)) {
                    all.add(Files.readString(file));
                } else {
                    LockSupport.parkNanos(5_000_000);
                }
            }
            return all;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void abort(int status, String reason) {}

    @Override
    public void close() {}
}
