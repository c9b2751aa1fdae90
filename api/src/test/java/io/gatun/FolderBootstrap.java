package io.gatun;

import io.gatun.core.bootstrap.Bootstrap;
import io.gatun.core.control.JobIdentity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Lets the processes of a {@link ProcessJob} meet through files, whatever network they have. */
final class FolderBootstrap extends Bootstrap {
    private final Path folder;
    private int round;

    FolderBootstrap(Path folder, int rank, int size) throws IOException {
        super(rank, new JobIdentity(folder.hashCode(), size, Files.readString(folder.resolve("secret"))));
        this.folder = folder;
    }

    @Override
    public List<String> allGather(String mine) {
        round++;
        try {
            Path draft = Files.writeString(folder.resolve("draft-" + rank()), mine);
            Files.move(draft, folder.resolve(round + "-" + rank()), StandardCopyOption.ATOMIC_MOVE);
            List<String> all = new ArrayList<>();
            while (all.size() < size()) {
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
    public void abort(int status, String reason, Throwable cause) {}

    @Override
    public void close() {}
}
