import org.jspecify.annotations.NullMarked;

/** The gatun command. */
@NullMarked
module io.gatun.launcher {
    requires static transitive org.jspecify;
    requires io.gatun;
    requires info.picocli;
    requires java.compiler;
}
