/* librdmacm. jextract-config/rdmacm.symbols picks the symbols. */
#include <rdma/rdma_cma.h>
