import org.jspecify.annotations.NullMarked;

/** The TCP transport. */
@NullMarked
@SuppressWarnings("module") // The module that the qualified export names is built later.
module io.gatun.tcp {
    requires static transitive org.jspecify;
    requires io.gatun.bindings;
    requires io.gatun.core;
    requires org.agrona;

    exports io.gatun.tcp to
            io.gatun;
}
