/*
 * uneven_ending dtl_first|mpi_first|dtl_alone|part_too|session|session_last|timed_out
 *
 * The last rank sends to the others and stays inside MPI while they end. On MPICH 4.0 over TCP it
 * so acknowledges their disconnects, and nobody is left to acknowledge its own.
 */
#include "test/support/job.h"
#include "test/support/session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINGER_SECONDS 0.5

static void send_and_linger(MPI_Comm comm)
{
    int own, size;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    int last = size - 1;
    if (own != last) {
        MPI_Recv(NULL, 0, MPI_BYTE, last, 0, comm, MPI_STATUS_IGNORE);
        return;
    }
    for (int rank = 0; rank < last; rank++)
        MPI_Send(NULL, 0, MPI_BYTE, rank, 0, comm);
    int found;
    for (double end = MPI_Wtime() + LINGER_SECONDS; MPI_Wtime() < end; usleep(1000))
        MPI_Iprobe(0, 0, comm, &found, MPI_STATUS_IGNORE);
}

static int on_finalize(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)value, (void)unused;
    send_and_linger(MPI_COMM_WORLD);
    return MPI_SUCCESS;
}

/* As a library does that cleans up when MPI ends. */
static void linger_in_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void dtl_first(void)
{
    test_start();
    CHECK_OK(dtl_finalize());
    send_and_linger(MPI_COMM_WORLD);
    test_finish_mpi();
}

static void mpi_first(void)
{
    setenv("DTL_PROGRESS", "off", 1); /* MPICH may abort if it ends under the thread */
    test_start_mpi();
    linger_in_finalize(); /* set before DTL's callback, so called after it */
    CHECK_OK(dtl_init());
    test_finish_mpi();
    CHECK_OK(dtl_finalize());
}

static void dtl_alone(void)
{
    CHECK_OK(dtl_init());
    linger_in_finalize();
    CHECK_OK(dtl_finalize());
}

/* DTL starts on part of the job too, which must leave the ranks agreed on how to end. */
static void part_too(void)
{
    test_start_mpi();
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() == 0, 0, &part);
    for (int round = 0; round < 2; round++) {
        if (world_rank() != 0) {
            CHECK_OK(dtl_init_comm(part));
            CHECK_OK(dtl_finalize());
        }
        job_sync();
        if (round == 0) {
            CHECK_OK(dtl_init());
            CHECK_OK(dtl_finalize());
        }
    }
    MPI_Comm_free(&part);
    send_and_linger(MPI_COMM_WORLD);
    test_finish_mpi();
}

static void end_with_session(bool world_too)
{
    MPI_Comm everyone = session_open("MPI_THREAD_MULTIPLE");
    CHECK_OK(world_too ? dtl_init() : dtl_init_comm(everyone));
    CHECK_OK(dtl_finalize());
    send_and_linger(everyone);
    session_close(&everyone);
}

/* Rank 0 is in MPI_Finalize before the others have begun to stop DTL. */
static void timed_out(void)
{
    setenv("DTL_TIMEOUT", "1", 1);
    test_start_mpi();
    job_sync();
    CHECK_OK(dtl_init());
    if (world_rank() != 0)
        job_sync();
    CHECK_FAILS(dtl_finalize(), DTL_ERR_TIMEOUT, "dtl_finalize");
    if (world_rank() == 0)
        job_sync();
    test_finish_mpi();
    _exit(EXIT_SUCCESS); /* before a sanitizer counts what the abandoned DTL holds */
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    if (strcmp(argv[1], "dtl_first") == 0)
        dtl_first();
    else if (strcmp(argv[1], "mpi_first") == 0)
        mpi_first();
    else if (strcmp(argv[1], "dtl_alone") == 0)
        dtl_alone();
    else if (strcmp(argv[1], "part_too") == 0)
        part_too();
    else if (strcmp(argv[1], "session") == 0)
        end_with_session(false);
    else if (strcmp(argv[1], "session_last") == 0)
        end_with_session(true);
    else
        timed_out();
    return EXIT_SUCCESS;
}
