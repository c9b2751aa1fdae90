import org.jspecify.annotations.NullMarked;

/** A safe RDMA verbs API and the transport built on it. */
@NullMarked
@SuppressWarnings("module") // The modules that the qualified export names are built later.
module io.gatun.verbs {
    requires static transitive org.jspecify;
    requires io.gatun.bindings;
    requires transitive io.gatun.core;
    requires org.agrona;

    exports io.gatun.verbs;
    exports io.gatun.verbs.transport to
            io.gatun,
            io.gatun.launcher;
}
