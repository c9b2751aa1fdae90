/* The twin of Files.java: the ranks' blocks take turns in one file, which stays in the page cache. */
#include "twin.h"

#include <stdio.h>
#include <unistd.h>

static MPI_File file;
static int block, count;

static void open_with(const Fixture *f, int doubles) {
    block = doubles < f->n ? doubles : f->n;
    count = f->n / block * block;
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
    char path[64];
    snprintf(path, sizeof path, "%s/gatun-bench-%d", P_tmpdir, pid);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, path, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    /* One vector for all of the data, which MPIs handle faster than many copies of a short pattern. */
    MPI_Datatype pattern;
    MPI_Type_vector(count / block, block, block * f->ranks, MPI_DOUBLE, &pattern);
    MPI_Type_commit(&pattern);
    MPI_File_set_view(file, f->rank * block * sizeof(double), MPI_DOUBLE, pattern, "native", MPI_INFO_NULL);
    MPI_Type_free(&pattern);
}

static void open_fine(const Fixture *f) {
    open_with(f, 1);
}

static void open_rows(const Fixture *f) {
    open_with(f, 512);
}

static void write_all(const Fixture *f, int root) {
    produce(f, 0, count);
    MPI_File_write_at_all(file, 0, f->send, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void check(const Fixture *f, int root) {
    MPI_Barrier(WORLD);
    MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
    MPI_File_read_at(file, 0, f->receive, count * f->ranks, MPI_DOUBLE, MPI_STATUS_IGNORE);
    for (long i = 0; i < (long)count / block * f->ranks; i++)
        expect(f, i * block, block, i % f->ranks, i / f->ranks * block);
}

static void close_file(const Fixture *f) {
    MPI_File_close(&file);
    MPI_Barrier(WORLD);
}

CASE(write_strided, .step = write_all, .check = check, .open = open_fine, .close = close_file)
CASE(write_rows, .step = write_all, .check = check, .open = open_rows, .close = close_file)
