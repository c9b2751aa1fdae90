/* The twin of Threads.java: each thread plays ping-pong with its partner in the paired rank, on a tag of its own. */
#include "twin.h"

#include <pthread.h>

enum { THREADS = 4 };

typedef struct {
    const Fixture *f;
    int tag;
    long steps;
} Player;

static void *play(void *argument) {
    const Player *p = argument;
    const Fixture *f = p->f;
    long at = (long)p->tag * f->n;
    double *out = (f->used ? f->receive : f->send) + at;
    for (long i = 0; i < p->steps; i++) {
        if (f->rank % 2 == 0)
            MPI_Send(out, f->n, MPI_DOUBLE, f->rank ^ 1, p->tag, WORLD);
        MPI_Recv(f->receive + at, f->n, MPI_DOUBLE, f->rank ^ 1, p->tag, WORLD, MPI_STATUS_IGNORE);
        consume(f, at, f->n);
        if (f->rank % 2 != 0)
            MPI_Send(out, f->n, MPI_DOUBLE, f->rank ^ 1, p->tag, WORLD);
    }
    return NULL;
}

static void steps(const Fixture *f, long count) {
    if ((f->rank ^ 1) >= f->ranks)
        return;
    pthread_t threads[THREADS];
    Player players[THREADS];
    for (int i = 0; i < THREADS; i++) {
        players[i] = (Player){f, i, count};
        if (pthread_create(&threads[i], NULL, play, &players[i]))
            MPI_Abort(WORLD, 1);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void step(const Fixture *f, int root) {
    steps(f, 1);
}

static void check(const Fixture *f, int root) {
    if ((f->rank ^ 1) < f->ranks)
        expect(f, 0, (long)THREADS * f->n, f->rank ^ 1, 0);
}

static int messages(const Fixture *f) {
    return 2 * THREADS;
}

CASE(threads, .step = step, .steps = steps, .check = check, .operations = messages, .threaded = true)
