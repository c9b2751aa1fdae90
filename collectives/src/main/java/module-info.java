import org.jspecify.annotations.NullMarked;

/** Collective algorithms on the public primitives of core. */
@NullMarked
@SuppressWarnings("module") // The module that the qualified export names is built later.
module io.gatun.collectives {
    requires static transitive org.jspecify;
    requires static io.gatun.bindings; // Only for NoInline.
    requires transitive io.gatun.core;
    requires org.agrona;

    exports io.gatun.collectives;
    exports io.gatun.collectives.internal to
            io.gatun;
}
