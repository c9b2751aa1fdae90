/* libibverbs. jextract-config/ibverbs.symbols picks the symbols. */
#include <infiniband/verbs.h>
