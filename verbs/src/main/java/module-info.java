import org.jspecify.annotations.NullMarked;

/** A safe RDMA verbs API and the transport built on it. */
@NullMarked
module io.gatun.verbs {
    requires static transitive org.jspecify;
    requires io.gatun.bindings;
    requires io.gatun.core;
    requires org.agrona;
}
