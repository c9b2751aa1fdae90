/* What TCP sockets need beyond libc.h. jextract-config/tcp.symbols picks the symbols. */
#include <errno.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* The one field of struct tcp_info that Gatun reads. */
enum { TCP_INFO_SEGS_IN_OFFSET = offsetof(struct tcp_info, tcpi_segs_in) };
