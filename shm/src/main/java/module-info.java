import org.jspecify.annotations.NullMarked;

/** The shared-memory transport. */
@NullMarked
module io.gatun.shm {
    requires static transitive org.jspecify;
    requires io.gatun.bindings;
    requires io.gatun.core;
    requires org.agrona;
}
