/* The PMIx client calls by which a rank meets its job. jextract-config/pmix.symbols picks the symbols. */
#include <stdlib.h>

#include <pmix.h>
