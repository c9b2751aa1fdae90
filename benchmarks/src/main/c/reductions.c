/* The twin of Reductions.java: sums of doubles. */
#include "twin.h"

#include <stdlib.h>

static void allreduce(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Allreduce(f->send, f->receive, f->n, MPI_DOUBLE, MPI_SUM, WORLD);
    consume(f, 0, f->n);
}

static void check_allreduce(const Fixture *f, int root) {
    expect_sum(f, 0, f->n, 0, f->ranks - 1, 0);
}

CASE(allreduce, .step = allreduce, .check = check_allreduce)

static void reduce(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Reduce(f->send, f->receive, f->n, MPI_DOUBLE, MPI_SUM, root, WORLD);
    consume(f, 0, f->rank == root ? f->n : 0);
}

static void check_reduce(const Fixture *f, int root) {
    if (f->rank == root)
        check_allreduce(f, root);
}

CASE(reduce, .step = reduce, .check = check_reduce)

static void reduce_scatter_block(const Fixture *f, int root) {
    produce(f, 0, (long)f->ranks * f->n);
    MPI_Reduce_scatter_block(f->send, f->receive, f->n, MPI_DOUBLE, MPI_SUM, WORLD);
    consume(f, 0, f->n);
}

static void check_reduce_scatter_block(const Fixture *f, int root) {
    expect_sum(f, 0, f->n, 0, f->ranks - 1, (long)f->rank * f->n);
}

CASE(reduce_scatter_block, .step = reduce_scatter_block, .check = check_reduce_scatter_block)

static int *counts;

static void lay_out(const Fixture *f) {
    counts = realloc(counts, f->ranks * sizeof(int));
    for (int i = 0; i < f->ranks; i++)
        counts[i] = uneven(f, i);
}

static void reduce_scatter(const Fixture *f, int root) {
    produce(f, 0, (long)f->ranks * f->n);
    MPI_Reduce_scatter(f->send, f->receive, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    consume(f, 0, f->n);
}

static void check_reduce_scatter(const Fixture *f, int root) {
    long from = 0;
    for (int i = 0; i < f->rank; i++)
        from += counts[i];
    expect_sum(f, 0, counts[f->rank], 0, f->ranks - 1, from);
}

CASE(reduce_scatter, .step = reduce_scatter, .check = check_reduce_scatter, .open = lay_out)

static void scan(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Scan(f->send, f->receive, f->n, MPI_DOUBLE, MPI_SUM, WORLD);
    consume(f, 0, f->n);
}

static void check_scan(const Fixture *f, int root) {
    expect_sum(f, 0, f->n, 0, f->rank, 0);
}

CASE(scan, .step = scan, .check = check_scan)

static void exscan(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Exscan(f->send, f->receive, f->n, MPI_DOUBLE, MPI_SUM, WORLD);
    consume(f, 0, f->rank == 0 ? 0 : f->n);
}

static void check_exscan(const Fixture *f, int root) {
    expect_sum(f, 0, f->rank == 0 ? 0 : f->n, 0, f->rank - 1, 0);
}

CASE(exscan, .step = exscan, .check = check_exscan)
