/*
 * At MPI_THREAD_FUNNELED other threads may do all that needs no MPI, and are refused the rest.
 * layouts: node nodes mixed
 */
#include "test/support/job.h"
#include "test/support/refusal.h"

#include <pthread.h>
#include <string.h>

/* An empty piece needs no MPI, and must not vouch for the pieces after it. */
static void check_vector_is_refused_whole(dtl_gptr near, dtl_gptr far)
{
    uint64_t words[2] = {7, 7};
    dtl_piece pieces[] = {{near, &words[0], 8}, {far, NULL, 0}, {far, &words[1], 8}};
    CHECK_FAILS(dtl_getv(pieces, LENGTH(pieces)), DTL_ERR_STATE, "piece 2");
    CHECK_EQUAL(words[0], 7);
}

static void *other_thread(void *array)
{
    void *block;
    CHECK_OK(dtl_heap_alloc(100 * MIB, &block));
    CHECK_OK(dtl_heap_free(block));
    CHECK_OK(dtl_free(patterned_local(LARGE_ARRAY)));

    dtl_gptr next = dtl_at(array, next_rank(), 0);
    CHECK_OK(dtl_flush_all()); /* the main thread has flushed each rank, so nothing is left */
    if (dtl_shares_memory(next_rank())) {
        uint64_t word;
        CHECK_REMOTE(next, LARGE_ARRAY, next_rank());
        CHECK_EQUAL(dtl_atomic(next, DTL_UINT64, DTL_LOAD, NULL, &word),
                    layout_is("node") ? DTL_OK : DTL_ERR_STATE);
    } else {
        CHECK_REFUSED(next, DTL_ERR_STATE);
        CHECK_FAILS(dtl_barrier(), DTL_ERR_STATE, "MPI_THREAD");
        check_vector_is_refused_whole(dtl_at(array, dtl_rank(), 0), next);
    }
    CHECK_FAILS(dtl_free(array), DTL_ERR_STATE, "MPI_THREAD");
    CHECK_FAILS(dtl_finalize(), DTL_ERR_STATE, "MPI_THREAD");
    return NULL;
}

int main(void)
{
    test_start_at(MPI_THREAD_FUNNELED);
    dtl_array *array = patterned_array(LARGE_ARRAY);
    CHECK_EQUAL(dtl_progress_in_force(),
                layout_is("node") ? DTL_PROGRESS_NOT_NEEDED : DTL_PROGRESS_CALLS);
    for (int rank = 0; rank < dtl_size(); rank++)
        CHECK_OK(dtl_atomic(dtl_at(array, rank, 0), DTL_UINT64, DTL_ADD, &(uint64_t){0}, NULL));
    for (int rank = 0; rank < dtl_size(); rank++)
        CHECK_OK(dtl_flush(rank));
    job_sync();

    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, other_thread, array), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK(strcmp(dtl_last_error(), "") == 0); /* each thread has its own */

    CHECK_REMOTE(dtl_at(array, next_rank(), 0), LARGE_ARRAY, next_rank());
    CHECK_OK(dtl_free(array));
    return test_finish();
}
