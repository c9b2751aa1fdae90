/* The twin of Timing.java and Rank.java. Prints a line for each point: its nanoseconds, bytes allocated and hop. */
#include "twin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 7, FEWEST_BATCHES = 3, LINE = 8, PAGE = 4096, MAX_WINDOW = 64, WINDOW_DOUBLES = 1 << 19 };
static const double RANK_STRIDE = 1 << 28;

typedef struct {
    const char *text;
    const Case *c;
    int n, skew;
    bool used;
} Point;

static Case *cases;
static const Point *current;
static volatile double zero;

void add_case(Case *c) {
    c->next = cases;
    cases = c;
}

void touch(double *data, long count) {
    double nothing = zero;
    for (long i = 0; i < count; i += LINE)
        data[i] += nothing;
}

void expect_sum(const Fixture *f, long at, long count, int first, int last, long from) {
    double terms = last - first + 1;
    double base = terms * (RANK_STRIDE * (first + last) / 2 + from + current->skew + 1);
    for (long i = 0; i < count; i++) {
        if (f->receive[at + i] != base + terms * i) {
            fprintf(stderr, "%s: rank %d has %.1f at element %ld, expected %.1f\n", current->text, f->rank,
                    f->receive[at + i], at + i, base + terms * i);
            MPI_Abort(WORLD, 1);
        }
    }
}

static Point parse(const char *text) {
    char name[64], size[32], form[16];
    if (sscanf(text, "%63[^,],%31[^,],%15s", name, size, form) == 3) {
        for (const Case *c = cases; c; c = c->next) {
            if (!strcmp(c->name, name))
                return (Point){text, c, atol(size) / sizeof(double), strchr(size, 'u') != NULL, !strcmp(form, "used")};
        }
    }
    fprintf(stderr, "the C twin has no point '%s'\n", text);
    exit(2);
}

static long clamp(long value, long low, long high) {
    return value < low ? low : value > high ? high : value;
}

static int window(int n) {
    return clamp(WINDOW_DOUBLES / (n ? n : 1), 2, MAX_WINDOW);
}

static long span(int n, int ranks) {
    return (long)n * (ranks > window(n) ? ranks : window(n));
}

static double *allocate(long count) {
    double *data = aligned_alloc(PAGE, (count * sizeof(double) / PAGE + 1) * PAGE);
    if (!data) {
        fprintf(stderr, "cannot allocate %ld doubles\n", count);
        MPI_Abort(WORLD, 1);
    }
    return memset(data, 0, count * sizeof(double));
}

double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

/* The nanoseconds that the slowest rank takes for these steps. */
static double batch(const Case *c, const Fixture *f, long steps) {
    static int root;
    MPI_Barrier(WORLD);
    double start = now();
    if (c->steps)
        c->steps(f, steps);
    for (long i = 0; !c->steps && i < steps; i++) {
        c->step(f, root);
        root = root + 1 == f->ranks ? 0 : root + 1;
    }
    double nanos = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &nanos, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return nanos;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median time of a step. Finding how many steps fill a batch also warms the caches. */
static double measure(const Case *c, const Fixture *f, double budget) {
    double slice = budget / BATCHES, samples[BATCHES];
    long steps = 1;
    double nanos = batch(c, f, steps);
    if (nanos < budget)
        nanos = batch(c, f, steps);
    while (nanos < slice / 2) {
        steps = clamp(steps * slice / nanos, steps + 1, steps * 16);
        nanos = batch(c, f, steps);
    }
    int batches = nanos > 2 * slice ? FEWEST_BATCHES : BATCHES;
    for (int i = 0; i < batches; i++)
        samples[i] = batch(c, f, steps) / steps;
    qsort(samples, batches, sizeof(double), ascending);
    return samples[batches / 2];
}

static double run(const Point *p, Fixture f, double budget) {
    const Case *c = p->c;
    current = p;
    f = (Fixture){f.rank, f.ranks, p->n, window(p->n), p->used, f.send + p->skew, f.receive + p->skew};
    if (c->open)
        c->open(&f);
    double nanos = measure(c, &f, budget) / (c->operations ? c->operations(&f) : 1);
    f.used = false;
    memset(f.receive, 0, span(f.n, f.ranks) * sizeof(double));
    c->step(&f, f.ranks - 1);
    c->check(&f, f.ranks - 1);
    if (c->close)
        c->close(&f);
    return nanos;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: %s MILLISECONDS HOP_FILE|- [CASE,SIZE,FORM]...\n", argv[0]);
        return 2;
    }
    int count = argc - 3, level = MPI_THREAD_SINGLE, provided;
    double budget = atof(argv[1]) * 1e6;
    Point points[count + 1];
    for (int i = 0; i < count; i++) {
        points[i] = parse(argv[i + 3]);
        level = points[i].c->threaded ? MPI_THREAD_MULTIPLE : level;
    }
    MPI_Init_thread(NULL, NULL, level, &provided);
    if (provided < level) {
        fprintf(stderr, "this MPI lacks MPI_THREAD_MULTIPLE\n");
        MPI_Abort(WORLD, 1);
    }
    Fixture f = {0};
    MPI_Comm_rank(WORLD, &f.rank);
    MPI_Comm_size(WORLD, &f.ranks);
    if (f.rank < 2 && strcmp(argv[2], "-"))
        open_hop(argv[2], f.rank);
    long capacity = 1;
    for (int i = 0; i < count; i++) {
        long needed = span(points[i].n, f.ranks) + 1;
        capacity = needed > capacity ? needed : capacity;
    }
    f.send = allocate(capacity);
    f.receive = allocate(capacity);
    for (long i = 0; i < capacity; i++)
        f.send[i] = RANK_STRIDE * f.rank + i + 1;

    /* Results wait until the end, so that forwarding them takes no CPU from a rank. */
    double nanos[count + 1], hops[count + 1];
    for (int i = 0; i < count; i++) {
        if (i == 0 || points[i].c != points[i - 1].c)
            run(&points[i], f, budget); /* Lets the library connect and fill its pools. */
        nanos[i] = run(&points[i], f, budget);
        hops[i] = hop();
    }
    for (int i = 0; i < count && f.rank == 0; i++)
        printf("result,%s,%.2f,0,%.0f\n", points[i].text, nanos[i], hops[i]);
    MPI_Barrier(WORLD);
    MPI_Finalize();
    return 0;
}
