import org.jspecify.annotations.NullMarked;

/** The API of MPJ Express and mpiJava 1.2 on Gatun. */
@NullMarked
module io.gatun.mpj {
    requires static transitive org.jspecify;
    requires io.gatun;

    exports mpi;
    exports mpjbuf;
    exports mpjdev;
}
