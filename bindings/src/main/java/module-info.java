import org.jspecify.annotations.NullMarked;

/** Foreign function bindings to libc, libibverbs and librdmacm. */
@NullMarked
module io.gatun.bindings {
    requires static transitive org.jspecify;
}
