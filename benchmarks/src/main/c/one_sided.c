/* The twin of OneSided.java. On shared memory the window is the library's own memory, which is its fastest kind. */
#include "twin.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static MPI_Win win;
static double *own, *memory;
static MPI_Aint skew;

static bool is_origin(const Fixture *f) {
    return f->rank % 2 == 0 && f->rank + 1 < f->ranks;
}

static void open_window(const Fixture *f) {
    /* MPIs align the memory to 8 bytes only, so the rank asks for a page more and tells its origin where it starts. */
    enum { PAGE = 4096 };
    MPI_Aint bytes = (f->n * sizeof(double) / PAGE + 3) * PAGE;
    const char *transport = getenv("TWIN_TRANSPORT");
    /* On one host an allocated window is shared memory, whatever the transport. */
    double *base = own = transport && !strcmp(transport, "tcp") ? aligned_alloc(PAGE, bytes) : NULL;
    if (own)
        MPI_Win_create(own, bytes, sizeof(double), MPI_INFO_NULL, WORLD, &win);
    else
        MPI_Win_allocate(bytes, sizeof(double), MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Aint mine = ((uintptr_t)f->send - (uintptr_t)base) % PAGE / sizeof(double);
    MPI_Sendrecv(&mine, 1, MPI_AINT, left(f), 0, &skew, 1, MPI_AINT, right(f), 0, WORLD, MPI_STATUS_IGNORE);
    memory = memcpy(base + mine, f->send, f->n * sizeof(double));
    MPI_Win_lock_all(0, win);
    MPI_Barrier(WORLD);
}

static void close_window(const Fixture *f) {
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    free(own);
}

static void put(const Fixture *f, int root) {
    if (is_origin(f)) {
        produce(f, 0, f->n);
        MPI_Put(f->send, f->n, MPI_DOUBLE, f->rank + 1, skew, f->n, MPI_DOUBLE, win);
        MPI_Win_flush(f->rank + 1, win);
    }
}

static void get(const Fixture *f, int root) {
    if (is_origin(f)) {
        MPI_Get(f->receive, f->n, MPI_DOUBLE, f->rank + 1, skew, f->n, MPI_DOUBLE, win);
        MPI_Win_flush(f->rank + 1, win);
        consume(f, 0, f->n);
    }
}

static void accumulate(const Fixture *f, int root) {
    if (is_origin(f)) {
        produce(f, 0, f->n);
        MPI_Accumulate(f->send, f->n, MPI_DOUBLE, f->rank + 1, skew, f->n, MPI_DOUBLE, MPI_SUM, win);
        MPI_Win_flush(f->rank + 1, win);
    }
}

static void fetch_and_op(const Fixture *f, int root) {
    if (is_origin(f)) {
        MPI_Fetch_and_op(f->send, f->receive + 1, MPI_DOUBLE, f->rank + 1, skew, MPI_SUM, win);
        MPI_Win_flush(f->rank + 1, win);
    }
}

static void meet(void) {
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    MPI_Win_sync(win);
}

/* The target takes no part in a step, so a check makes one of its own, on a cleared window. */
static void check_written(const Fixture *f, void (*step)(const Fixture *, int)) {
    meet();
    memset(memory, 0, f->n * sizeof(double));
    meet();
    step(f, 0);
    meet();
    memcpy(f->receive, memory, f->n * sizeof(double));
    if (f->rank % 2 == 1)
        expect(f, 0, f->n, f->rank - 1, 0);
}

static void check_put(const Fixture *f, int root) {
    check_written(f, put);
}

static void check_get(const Fixture *f, int root) {
    if (is_origin(f))
        expect(f, 0, f->n, f->rank + 1, 0);
}

static void check_accumulate(const Fixture *f, int root) {
    check_written(f, accumulate);
}

static void check_fetch_and_op(const Fixture *f, int root) {
    check_written(f, fetch_and_op);
    meet();
    fetch_and_op(f, root);
    if (is_origin(f))
        expect(f, 1, 1, f->rank, 0);
}

CASE(put, .step = put, .check = check_put, .open = open_window, .close = close_window)
CASE(get, .step = get, .check = check_get, .open = open_window, .close = close_window)
CASE(accumulate, .step = accumulate, .check = check_accumulate, .open = open_window, .close = close_window)
CASE(fetch_and_op, .step = fetch_and_op, .check = check_fetch_and_op, .open = open_window, .close = close_window)
