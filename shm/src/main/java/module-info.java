import org.jspecify.annotations.NullMarked;

/** The shared-memory transport. */
@NullMarked
@SuppressWarnings("module") // The modules that the qualified exports name are built later.
module io.gatun.shm {
    requires static transitive org.jspecify;
    requires io.gatun.bindings;
    requires io.gatun.core;
    requires org.agrona;

    exports io.gatun.shm to
            io.gatun,
            io.gatun.benchmarks;
}
