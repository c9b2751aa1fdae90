/* The C twin of io.gatun.benchmarks: the same cases, loops and statistic, on any MPI. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

#define WORLD MPI_COMM_WORLD

/* What a case works on. The twin of Fixture.java. */
typedef struct {
    int rank, ranks;
    int n;      /* doubles in one message or block */
    int window; /* messages in one burst */
    bool used;
    double *send, *receive;
} Fixture;

typedef struct Case {
    const char *name;
    /* One iteration. Rooted collectives take turns at being the root. */
    void (*step)(const Fixture *f, int root);
    /* Calls expect() on all that a step with this root has received. */
    void (*check)(const Fixture *f, int root);
    /* Optional: runs before and after each size, untimed. */
    void (*open)(const Fixture *f);
    void (*close)(const Fixture *f);
    /* Optional: the operations in one step, if more than one. */
    int (*operations)(const Fixture *f);
    /* Optional: replaces the loop over step in a batch. */
    void (*steps)(const Fixture *f, long steps);
    bool threaded;
    struct Case *next;
} Case;

void add_case(Case *c);

/* Nanoseconds on the monotonic clock. */
double now(void);

/* Ranks 0 and 1 map the same file, and then call hop() together. It returns 0 if no file is open. */
void open_hop(const char *path, int rank);
double hop(void);

/* Registers a case from any file of this folder: CASE(id, .step = ..., .check = ...). */
#define CASE(id, ...)                                                                                                  \
    __attribute__((constructor)) static void add_##id(void) {                                                          \
        static Case c = {.name = #id, __VA_ARGS__};                                                                    \
        add_case(&c);                                                                                                  \
    }

/* Reads and writes every cache line of these doubles, leaving their values as they are. */
void touch(double *data, long count);

/* In the used form, rewrites what is about to be sent. */
static inline void produce(const Fixture *f, long at, long count) {
    if (f->used)
        touch(f->send + at, count);
}

/* In the used form, updates what has been received. */
static inline void consume(const Fixture *f, long at, long count) {
    if (f->used)
        touch(f->receive + at, count);
}

/* Ends the job unless receive[at...] is the sum of send[from...] over the ranks first to last. */
void expect_sum(const Fixture *f, long at, long count, int first, int last, long from);

static inline void expect(const Fixture *f, long at, long count, int source, long from) {
    expect_sum(f, at, count, source, source, from);
}

/* The length of a block in the v and w forms: those with an odd key are a quarter shorter. */
static inline int uneven(const Fixture *f, int key) {
    return f->n - key % 2 * (f->n / 4);
}

static inline int left(const Fixture *f) {
    return (f->rank + f->ranks - 1) % f->ranks;
}

static inline int right(const Fixture *f) {
    return (f->rank + 1) % f->ranks;
}
