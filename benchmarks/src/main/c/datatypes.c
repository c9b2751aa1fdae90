/* The twin of Datatypes.java: round trips in which both ends use a derived datatype. */
#include "twin.h"

#include <stdlib.h>

typedef enum { VECTOR, INDEXED, STRUCT } Shape;

static MPI_Datatype type;
static int count, blocks, *lengths, *places;

static void lay_out(const Fixture *f, Shape shape, int width) {
    int block = width < f->n ? width : f->n;
    blocks = shape != STRUCT ? f->n / block : f->n < 2 ? 2 : f->n & -2;
    count = shape == STRUCT ? blocks / 2 : 1;
    lengths = realloc(lengths, blocks * sizeof(int));
    places = realloc(places, blocks * sizeof(int));
    for (int i = 0; i < blocks; i++) {
        lengths[i] = shape == INDEXED ? block + (i + 1) % 3 - 1 : block;
        places[i] = 2 * block * i;
    }
    if (shape == VECTOR) {
        MPI_Type_vector(blocks, block, 2 * block, MPI_DOUBLE, &type);
    } else if (shape == INDEXED) {
        MPI_Type_indexed(blocks, lengths, places, MPI_DOUBLE, &type);
    } else {
        MPI_Datatype fields;
        MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 16}, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &fields);
        MPI_Type_create_resized(fields, 0, 32, &type);
        MPI_Type_free(&fields);
    }
    MPI_Type_commit(&type);
}

static void release(const Fixture *f) {
    MPI_Type_free(&type);
}

static void round_trip(const Fixture *f, int root) {
    int partner = f->rank ^ 1;
    if (partner >= f->ranks)
        return;
    produce(f, 0, 2L * f->n);
    if (f->rank < partner)
        MPI_Send(f->send, count, type, partner, 0, WORLD);
    MPI_Recv(f->receive, count, type, partner, 0, WORLD, MPI_STATUS_IGNORE);
    if (f->rank > partner)
        MPI_Send(f->send, count, type, partner, 0, WORLD);
    consume(f, 0, 2L * f->n);
}

static void check(const Fixture *f, int root) {
    for (int i = 0; i < blocks && (f->rank ^ 1) < f->ranks; i++)
        expect(f, places[i], lengths[i], f->rank ^ 1, places[i]);
}

static int two(const Fixture *f) {
    return 2;
}

#define TYPE_CASE(id, shape, width)                                                                                    \
    static void open_##id(const Fixture *f) {                                                                          \
        lay_out(f, shape, width);                                                                                      \
    }                                                                                                                  \
    CASE(id, .step = round_trip, .check = check, .open = open_##id, .close = release, .operations = two)

TYPE_CASE(type_column, VECTOR, 1)
TYPE_CASE(type_triples, VECTOR, 3)
TYPE_CASE(type_rows, VECTOR, 32)
TYPE_CASE(type_indexed, INDEXED, 2)
TYPE_CASE(type_struct, STRUCT, 1)
