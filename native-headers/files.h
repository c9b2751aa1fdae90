/* What parallel files need of the C library. jextract-config/files.symbols picks the symbols. */
#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
