package io.gatun.bindings.linux;

import io.gatun.bindings.generated.pmix.Pmix;
import io.gatun.bindings.generated.pmix.pmix_info;
import io.gatun.bindings.generated.pmix.pmix_proc;
import io.gatun.bindings.generated.pmix.pmix_value;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** PMIx, as Open MPI's mpirun and {@code srun --mpi=pmix} offer it. One thread uses it at a time. */
public final class PmixClient implements ProcessManager {

    private static final String LIBRARY = "libpmix.so.2";

    private final SymbolLookup library;
    private final MemorySegment self = pmix_proc.allocate(Arena.ofAuto());

    /** Loads the library, and connects. */
    public PmixClient() throws IOException {
        String libraryName = library();
        try {
            // It stays loaded, because it starts threads.
            library = SymbolLookup.libraryLookup(libraryName, Arena.global());
        } catch (IllegalArgumentException e) {
            throw new IOException("cannot load " + libraryName, e);
        }
        call(CFunction.returningInt(library, "PMIx_Init"), self.address(), 0, 0, 0, 0);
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
        return pmix_proc.rank(self);
    }

    @Override
    public int size() throws IOException {
        MemorySegment value =
                fetch(Pmix.PMIX_RANK_WILDCARD(), Pmix.PMIX_JOB_SIZE().getString(0));
        int size = pmix_value.data.uint32(pmix_value.data(value));
        Malloc.free(value.address());
        return size;
    }

    @Override
    public void put(String key, String text) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = pmix_value.allocate(arena);
            pmix_value.type(value, (short) Pmix.PMIX_STRING());
            pmix_value.data.string(pmix_value.data(value), arena.allocateFrom(text));
            long name = arena.allocateFrom(key).address();
            call(CFunction.returningInt(library, "PMIx_Put"), Pmix.PMIX_GLOBAL(), name, value.address(), 0, 0);
        }
    }

    /** Waits for all ranks, and brings what they have put to this host. */
    @Override
    public void fence() throws IOException {
        call(CFunction.returningInt(library, "PMIx_Commit"), 0, 0, 0, 0, 0);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment collect = pmix_info.allocate(arena);
            pmix_info.key(collect).setString(0, Pmix.PMIX_COLLECT_DATA().getString(0));
            pmix_value.type(pmix_info.value(collect), (short) Pmix.PMIX_BOOL());
            pmix_value.data.flag(pmix_value.data(pmix_info.value(collect)), true);
            long all = process(arena, Pmix.PMIX_RANK_WILDCARD()).address();
            call(CFunction.returningInt(library, "PMIx_Fence"), all, 1, collect.address(), 1, 0);
        }
    }

    /** The text that a rank put before the last fence. */
    @Override
    public String get(int rank, String key) throws IOException {
        MemorySegment value = fetch(rank, key);
        if (pmix_value.type(value) != Pmix.PMIX_STRING()) {
            throw new IOException("PMIx_Get gave a value of type " + pmix_value.type(value) + " for " + key);
        }
        long string = pmix_value.data.string(pmix_value.data(value)).address();
        String text = RawMemory.ALL.getString(string);
        Malloc.free(string);
        Malloc.free(value.address());
        return text;
    }

    @Override
    public void abort(int status, String reason) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            long message = arena.allocateFrom(reason).address();
            call(CFunction.returningInt(library, "PMIx_Abort"), status, message, 0, 0, 0);
        }
    }

    @Override
    public void close() throws IOException {
        call(CFunction.returningInt(library, "PMIx_Finalize"), 0, 0, 0, 0, 0);
    }

    /** The caller frees the value. */
    private MemorySegment fetch(int rank, String key) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(ValueLayout.JAVA_LONG);
            long owner = process(arena, rank).address();
            long name = arena.allocateFrom(key).address();
            call(CFunction.returningInt(library, "PMIx_Get"), owner, name, 0, 0, result.address());
            return RawMemory.ALL.asSlice(result.get(ValueLayout.JAVA_LONG, 0), pmix_value.sizeof());
        }
    }

    private MemorySegment process(Arena arena, int rank) {
        MemorySegment process = pmix_proc.allocate(arena).copyFrom(self);
        pmix_proc.rank(process, rank);
        return process;
    }

    private void call(CFunction function, long a, long b, long c, long d, long e) throws IOException {
        long status = function.invoke(a, b, c, d, e, 0);
        if (status != Pmix.PMIX_SUCCESS()) {
            long text = CFunction.returningLong(library, "PMIx_Error_string").invoke(status, 0, 0, 0, 0, 0);
            throw new IOException(function.name() + " failed: " + RawMemory.ALL.getString(text));
        }
    }
}
