import org.jspecify.annotations.NullMarked;

/** The gatun command. */
@NullMarked
module io.gatun.launcher {
    requires static transitive org.jspecify;
    requires io.gatun;
    requires io.gatun.bindings;
    requires io.gatun.verbs;
    requires com.fasterxml.jackson.core;
    requires io.gatun.supervisor;
    requires java.compiler;
}
