/* The twin of PointToPoint.java. Ranks work in pairs, and an odd one out rests. */
#include "twin.h"

enum { DATA, ACK, SHIFT };

static bool paired(const Fixture *f) {
    return (f->rank ^ 1) < f->ranks;
}

static bool leads(const Fixture *f) {
    return f->rank % 2 == 0;
}

static void latency(const Fixture *f, int root) {
    if (!paired(f))
        return;
    double *out = f->used ? f->receive : f->send;
    if (leads(f))
        MPI_Send(out, f->n, MPI_DOUBLE, f->rank ^ 1, DATA, WORLD);
    MPI_Recv(f->receive, f->n, MPI_DOUBLE, f->rank ^ 1, DATA, WORLD, MPI_STATUS_IGNORE);
    consume(f, 0, f->n);
    if (!leads(f))
        MPI_Send(out, f->n, MPI_DOUBLE, f->rank ^ 1, DATA, WORLD);
}

static void check_latency(const Fixture *f, int root) {
    if (paired(f))
        expect(f, 0, f->n, f->rank ^ 1, 0);
}

static int two(const Fixture *f) {
    return 2;
}

CASE(latency, .step = latency, .check = check_latency, .operations = two)

static void burst(const Fixture *f, bool blocking) {
    if (!paired(f))
        return;
    MPI_Request requests[f->window];
    int peer = f->rank ^ 1;
    if (leads(f))
        produce(f, 0, (long)f->window * f->n);
    for (long i = 0; i < f->window; i++) {
        if (leads(f) && blocking)
            MPI_Send(f->send + i * f->n, f->n, MPI_DOUBLE, peer, DATA, WORLD);
        else if (leads(f))
            MPI_Isend(f->send + i * f->n, f->n, MPI_DOUBLE, peer, DATA, WORLD, &requests[i]);
        else if (blocking)
            MPI_Recv(f->receive + i * f->n, f->n, MPI_DOUBLE, peer, DATA, WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Irecv(f->receive + i * f->n, f->n, MPI_DOUBLE, peer, DATA, WORLD, &requests[i]);
    }
    if (!blocking)
        MPI_Waitall(f->window, requests, MPI_STATUSES_IGNORE);
    if (leads(f)) {
        MPI_Recv(f->receive, 0, MPI_DOUBLE, peer, ACK, WORLD, MPI_STATUS_IGNORE);
    } else {
        consume(f, 0, (long)f->window * f->n);
        MPI_Send(f->send, 0, MPI_DOUBLE, peer, ACK, WORLD);
    }
}

static void bandwidth(const Fixture *f, int root) {
    burst(f, false);
}

static void bandwidth_mixed(const Fixture *f, int root) {
    double sum = 1;
    burst(f, false);
    MPI_Sendrecv(f->send, 0, MPI_DOUBLE, right(f), SHIFT, f->receive, 0, MPI_DOUBLE, left(f), SHIFT, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Barrier(WORLD);
}

static void rate(const Fixture *f, int root) {
    burst(f, true);
}

static void check_burst(const Fixture *f, int root) {
    if (!leads(f))
        expect(f, 0, (long)f->window * f->n, f->rank ^ 1, 0);
}

static int window(const Fixture *f) {
    return f->window;
}

CASE(bandwidth, .step = bandwidth, .check = check_burst, .operations = window)
CASE(bandwidth_mixed, .step = bandwidth_mixed, .check = check_burst, .operations = window)
CASE(rate, .step = rate, .check = check_burst, .operations = window)

static void sendrecv(const Fixture *f, int root) {
    produce(f, 0, f->n);
    MPI_Sendrecv(f->send, f->n, MPI_DOUBLE, right(f), DATA, f->receive, f->n, MPI_DOUBLE, left(f), DATA, WORLD,
                 MPI_STATUS_IGNORE);
    consume(f, 0, f->n);
}

static void check_sendrecv(const Fixture *f, int root) {
    expect(f, 0, f->n, left(f), 0);
}

CASE(sendrecv, .step = sendrecv, .check = check_sendrecv)
