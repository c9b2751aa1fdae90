/* The twin of Movement.java: the collectives that only move data. Block i starts at element i * n. */
#include "twin.h"

#include <stdlib.h>

/* counts[i] is rank i's block, and pair_counts[i] the block between this rank and rank i. */
static int *counts, *pair_counts, *places, *byte_places;
static MPI_Datatype *types;

static void lay_out(const Fixture *f) {
    counts = realloc(counts, 4 * f->ranks * sizeof(int));
    pair_counts = counts + f->ranks;
    places = pair_counts + f->ranks;
    byte_places = places + f->ranks;
    types = realloc(types, f->ranks * sizeof(MPI_Datatype));
    for (int i = 0; i < f->ranks; i++) {
        counts[i] = uneven(f, i);
        pair_counts[i] = uneven(f, f->rank + i);
        places[i] = i * f->n;
        byte_places[i] = places[i] * sizeof(double);
        types[i] = MPI_DOUBLE;
    }
}

static long all(const Fixture *f) {
    return (long)f->ranks * f->n;
}

static void barrier(const Fixture *f, int root) {
    MPI_Barrier(WORLD);
}

/* The last rank comes late, so no rank may leave much sooner. */
static void check_barrier(const Fixture *f, int root) {
    double entered = MPI_Wtime(), delay = 0.002;
    MPI_Barrier(WORLD);
    for (double start = MPI_Wtime(); f->rank == root && MPI_Wtime() - start < delay;) {
    }
    MPI_Barrier(WORLD);
    if (MPI_Wtime() - entered < delay / 2)
        MPI_Abort(WORLD, 1);
}

CASE(barrier, .step = barrier, .check = check_barrier)

static void bcast(const Fixture *f, int root) {
    produce(f, 0, f->rank == root ? f->n : 0);
    MPI_Bcast(f->rank == root ? f->send : f->receive, f->n, MPI_DOUBLE, root, WORLD);
    consume(f, 0, f->rank == root ? 0 : f->n);
}

static void check_bcast(const Fixture *f, int root) {
    expect(f, 0, f->rank == root ? 0 : f->n, root, 0);
}

CASE(bcast, .step = bcast, .check = check_bcast)

static void allgather(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Allgather(f->send, f->n, MPI_DOUBLE, f->receive, f->n, MPI_DOUBLE, WORLD);
    consume(f, 0, all(f));
}

static void check_allgather(const Fixture *f, int root) {
    for (int i = 0; i < f->ranks; i++)
        expect(f, (long)i * f->n, f->n, i, 0);
}

CASE(allgather, .step = allgather, .check = check_allgather)

static void allgatherv(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Allgatherv(f->send, counts[f->rank], MPI_DOUBLE, f->receive, counts, places, MPI_DOUBLE, WORLD);
    consume(f, 0, all(f));
}

static void check_allgatherv(const Fixture *f, int root) {
    for (int i = 0; i < f->ranks; i++)
        expect(f, places[i], counts[i], i, 0);
}

CASE(allgatherv, .step = allgatherv, .check = check_allgatherv, .open = lay_out)

static void gather(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Gather(f->send, f->n, MPI_DOUBLE, f->receive, f->n, MPI_DOUBLE, root, WORLD);
    consume(f, 0, f->rank == root ? all(f) : 0);
}

static void check_gather(const Fixture *f, int root) {
    if (f->rank == root)
        check_allgather(f, root);
}

CASE(gather, .step = gather, .check = check_gather)

static void gatherv(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Gatherv(f->send, counts[f->rank], MPI_DOUBLE, f->receive, counts, places, MPI_DOUBLE, root, WORLD);
    consume(f, 0, f->rank == root ? all(f) : 0);
}

static void check_gatherv(const Fixture *f, int root) {
    if (f->rank == root)
        check_allgatherv(f, root);
}

CASE(gatherv, .step = gatherv, .check = check_gatherv, .open = lay_out)

static void scatter(const Fixture *f, int root) {
    produce(f, 0, f->rank == root ? all(f) : 0);
    MPI_Scatter(f->send, f->n, MPI_DOUBLE, f->receive, f->n, MPI_DOUBLE, root, WORLD);
    consume(f, 0, f->n);
}

static void check_scatter(const Fixture *f, int root) {
    expect(f, 0, f->n, root, (long)f->rank * f->n);
}

CASE(scatter, .step = scatter, .check = check_scatter)

static void scatterv(const Fixture *f, int root) {
    produce(f, 0, f->rank == root ? all(f) : 0);
    MPI_Scatterv(f->send, counts, places, MPI_DOUBLE, f->receive, counts[f->rank], MPI_DOUBLE, root, WORLD);
    consume(f, 0, f->n);
}

static void check_scatterv(const Fixture *f, int root) {
    expect(f, 0, counts[f->rank], root, places[f->rank]);
}

CASE(scatterv, .step = scatterv, .check = check_scatterv, .open = lay_out)

static void alltoall(const Fixture *f, int root) {
    produce(f, 0, all(f));
    MPI_Alltoall(f->send, f->n, MPI_DOUBLE, f->receive, f->n, MPI_DOUBLE, WORLD);
    consume(f, 0, all(f));
}

static void check_alltoall(const Fixture *f, int root) {
    for (int i = 0; i < f->ranks; i++)
        expect(f, (long)i * f->n, f->n, i, (long)f->rank * f->n);
}

CASE(alltoall, .step = alltoall, .check = check_alltoall)

static void alltoallv(const Fixture *f, int root) {
    produce(f, 0, all(f));
    MPI_Alltoallv(f->send, pair_counts, places, MPI_DOUBLE, f->receive, pair_counts, places, MPI_DOUBLE, WORLD);
    consume(f, 0, all(f));
}

static void alltoallw(const Fixture *f, int root) {
    produce(f, 0, all(f));
    MPI_Alltoallw(f->send, pair_counts, byte_places, types, f->receive, pair_counts, byte_places, types, WORLD);
    consume(f, 0, all(f));
}

static void check_alltoallv(const Fixture *f, int root) {
    for (int i = 0; i < f->ranks; i++)
        expect(f, places[i], pair_counts[i], i, places[f->rank]);
}

CASE(alltoallv, .step = alltoallv, .check = check_alltoallv, .open = lay_out)
CASE(alltoallw, .step = alltoallw, .check = check_alltoallv, .open = lay_out)
