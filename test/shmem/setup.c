/*
 * Start-up beside MPI, nesting, restarting, the queries, and a profiler's replacement of a call.
 * layouts: solo node nodes
 */
#include "test/shmem/pes.h"

#include <pshmem.h>

static int intercepted;

void shmem_long_p(long *dest, long value, int pe)
{
    intercepted++;
    pshmem_long_p(dest, value, pe);
}

static void names_itself(void)
{
    int major, minor;
    char name[SHMEM_MAX_NAME_LEN];
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    CHECK(major == 1 && minor == 5 && strcmp(name, SHMEM_VENDOR_STRING) == 0);
}

static void passes_a_value(long value)
{
    static long word;
    intercepted = 0;
    shmem_long_p(&word, value, right);
    shmem_barrier_all();
    CHECK(word == value && intercepted == 1);
    shmem_barrier_all();
}

int main(void)
{
    names_itself();
    start_ring();
    int rank, provided, queried;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(me == rank && _my_pe() == rank && _num_pes() == pes);
    shmem_init();
    shmem_finalize();
    passes_a_value(1);
    CHECK(shmem_malloc(8));
    shmem_finalize();
    shmem_finalize();
    CHECK_EQUAL(shmem_my_pe(), rank);

    CHECK_EQUAL(shmem_init_thread(SHMEM_THREAD_FUNNELED, &provided), 0);
    shmem_query_thread(&queried);
    CHECK(provided == SHMEM_THREAD_FUNNELED && queried == provided);
    passes_a_value(2);
    CHECK(shmem_malloc(8));

    /* MPICH cannot safely be ended beside the progress thread. */
    if (dtl_progress_in_force() == DTL_PROGRESS_THREAD)
        return finish_ring();
    int status = test_finish(); /* MPI ends first */
    shmem_finalize();
    return status;
}
