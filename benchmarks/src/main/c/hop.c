/* The twin of Hop.java: what it costs the hardware to pass a cache line between two ranks, with no MPI involved. */
#include "twin.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { TRIES = 3, ROUND_TRIPS = 64, SPINS_BEFORE_YIELD = 10000 };

static _Atomic long *line;
static long turn;

void open_hop(const char *path, int rank) {
    line = mmap(NULL, sizeof *line, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    if (line == MAP_FAILED) {
        perror(path);
        exit(2);
    }
    turn = rank;
}

double hop(void) {
    double best = 0;
    for (int i = 0; line && i < TRIES; i++) {
        double start = now();
        for (int j = 0; j < ROUND_TRIPS; j++, turn += 2) {
            for (long spins = 0; atomic_load_explicit(line, memory_order_acquire) != turn; spins++) {
                if (spins > SPINS_BEFORE_YIELD)
                    sched_yield();
            }
            atomic_store_explicit(line, turn + 1, memory_order_release);
        }
        double nanos = (now() - start) / (2 * ROUND_TRIPS);
        best = i == 0 || nanos < best ? nanos : best;
    }
    return best;
}
