/* The twin of Neighbourhoods.java: on a ring, block 0 travels to the right and block 1 to the left. */
#include "twin.h"

static MPI_Comm ring = MPI_COMM_NULL;
/* Two ranks get one edge each way, since MPIs disagree on the order of double edges. */
static int degree;
static int sources[2];
/* gathered[i] is the block of source i, and counts[i] the block that travels in direction i. */
static int gathered[2], counts[2], places[2];
static MPI_Aint byte_places[2];
static MPI_Datatype types[2];

static void lay_out(const Fixture *f) {
    degree = f->ranks > 2 ? 2 : 1;
    sources[0] = left(f);
    sources[1] = right(f);
    int destinations[] = {right(f), left(f)}, weights[] = {1, 1};
    if (ring == MPI_COMM_NULL)
        MPI_Dist_graph_create_adjacent(WORLD, degree, sources, weights, degree, destinations, weights, MPI_INFO_NULL, 0,
                                       &ring);
    for (int i = 0; i < 2; i++) {
        gathered[i] = uneven(f, sources[i]);
        counts[i] = uneven(f, i);
        places[i] = i * f->n;
        byte_places[i] = places[i] * sizeof(double);
        types[i] = MPI_DOUBLE;
    }
}

static void allgather(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Neighbor_allgather(f->send, f->n, MPI_DOUBLE, f->receive, f->n, MPI_DOUBLE, ring);
    consume(f, 0, (long)degree * f->n);
}

static void check_allgather(const Fixture *f, int root) {
    for (int i = 0; i < degree; i++)
        expect(f, places[i], f->n, sources[i], 0);
}

CASE(neighbor_allgather, .step = allgather, .check = check_allgather, .open = lay_out)

static void allgatherv(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Neighbor_allgatherv(f->send, uneven(f, f->rank), MPI_DOUBLE, f->receive, gathered, places, MPI_DOUBLE, ring);
    consume(f, 0, (long)degree * f->n);
}

static void check_allgatherv(const Fixture *f, int root) {
    for (int i = 0; i < degree; i++)
        expect(f, places[i], gathered[i], sources[i], 0);
}

CASE(neighbor_allgatherv, .step = allgatherv, .check = check_allgatherv, .open = lay_out)

static void alltoall(const Fixture *f, int root) {
    produce(f, 0, (long)degree * f->n);
    MPI_Neighbor_alltoall(f->send, f->n, MPI_DOUBLE, f->receive, f->n, MPI_DOUBLE, ring);
    consume(f, 0, (long)degree * f->n);
}

static void check_alltoall(const Fixture *f, int root) {
    for (int i = 0; i < degree; i++)
        expect(f, places[i], f->n, sources[i], places[i]);
}

CASE(neighbor_alltoall, .step = alltoall, .check = check_alltoall, .open = lay_out)

static void alltoallv(const Fixture *f, int root) {
    produce(f, 0, (long)degree * f->n);
    MPI_Neighbor_alltoallv(f->send, counts, places, MPI_DOUBLE, f->receive, counts, places, MPI_DOUBLE, ring);
    consume(f, 0, (long)degree * f->n);
}

static void alltoallw(const Fixture *f, int root) {
    produce(f, 0, (long)degree * f->n);
    MPI_Neighbor_alltoallw(f->send, counts, byte_places, types, f->receive, counts, byte_places, types, ring);
    consume(f, 0, (long)degree * f->n);
}

static void check_alltoallv(const Fixture *f, int root) {
    for (int i = 0; i < degree; i++)
        expect(f, places[i], counts[i], sources[i], places[i]);
}

CASE(neighbor_alltoallv, .step = alltoallv, .check = check_alltoallv, .open = lay_out)
CASE(neighbor_alltoallw, .step = alltoallw, .check = check_alltoallv, .open = lay_out)
