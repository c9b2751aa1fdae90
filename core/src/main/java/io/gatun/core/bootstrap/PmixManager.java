package io.gatun.core.bootstrap;

import io.gatun.bindings.linux.PmixClient;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** PMIx, as Open MPI's mpirun and {@code srun --mpi=pmix} offer it. */
final class PmixManager implements ProcessManager {
    private static final String LIBRARY = "libpmix.so.2";

    private final PmixClient client;
    private final int size;

    PmixManager() throws IOException {
        client = new PmixClient(library());
        size = client.size();
    }

    /** The library that the launcher itself has loaded is sure to fit, and is often on no search path. */
    private static String library() {
        for (Optional<ProcessHandle> ancestor = ProcessHandle.current().parent();
                ancestor.isPresent();
                ancestor = ancestor.get().parent()) {
            try {
                Path maps = Path.of("/proc/" + ancestor.get().pid() + "/maps");
                for (String line : Files.readAllLines(maps, StandardCharsets.ISO_8859_1)) {
                    String file = line.substring(Math.max(0, line.indexOf('/')));
                    if (file.contains("/" + LIBRARY) && Files.isReadable(Path.of(file))) {
                        return file;
                    }
                }
            } catch (IOException anotherUsersProcess) {
                break;
            }
        }
        return LIBRARY;
    }

    @Override
    public int rank() {
        return client.rank();
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public void put(String key, String text) throws IOException {
        client.put(key, text);
    }

    @Override
    public void fence() throws IOException {
        client.fence();
    }

    @Override
    public String get(int rank, String key) throws IOException {
        return client.get(rank, key);
    }

    @Override
    public void abort(int status, String reason) throws IOException {
        client.abort(status, reason);
    }

    @Override
    public void close() throws IOException {
        client.close();
    }
}
