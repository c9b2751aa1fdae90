import org.jspecify.annotations.NullMarked;

/** JMH and side-by-side benchmarks. */
@NullMarked
module io.gatun.benchmarks {
    requires static transitive org.jspecify;
    requires io.gatun;
    requires io.gatun.mpi;
    requires info.picocli;
    requires jdk.management;

    opens io.gatun.benchmarks to
            info.picocli;
}
