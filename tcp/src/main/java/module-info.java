import org.jspecify.annotations.NullMarked;

/** The TCP transport. */
@NullMarked
module io.gatun.tcp {
    requires static transitive org.jspecify;
    requires io.gatun.bindings;
    requires io.gatun.core;
    requires org.agrona;
}
