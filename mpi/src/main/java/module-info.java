import org.jspecify.annotations.NullMarked;

/** The API of Open MPI's Java bindings on Gatun. */
@NullMarked
module io.gatun.mpi {
    requires static transitive org.jspecify;
    requires static io.gatun.bindings; // Only for NoInline.
    requires io.gatun;

    exports mpi;
}
