/*
 * At MPI_THREAD_FUNNELED another thread can still wait. What needs MPI is refused there, whole.
 * layouts: solo node windows nodes
 * tags: threads
 */
#include "test/support/space.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SIGNAL = 0, DATA = 8, LOCK = 64, BYTES = 256 };

static struct space space;
static atomic_bool has_worked;

/* Each call starts with a step that the thread could take, on its own rank. */
static void check_refusals(void)
{
    uint64_t ones[] = {1, 1};
    dtl_gptr near = space_at(&space, dtl_rank(), DATA);
    dtl_gptr far = space_at(&space, next_rank(), DATA);
    const dtl_piece pieces[] = {{near, ones, 8}, {far, ones, 8}};
    const char *remedy = "MPI_THREAD_MULTIPLE";
    CHECK_FAILS(dtl_putv(pieces, 2), DTL_ERR_STATE, remedy);
    CHECK_FAILS(dtl_put_strided(far, ones, 8, &(dtl_dimension){2, 16, 8}, 1), DTL_ERR_STATE,
                remedy);
    CHECK_FAILS(dtl_atomic_batch((dtl_gptr[]){near, far}, DTL_UINT64, DTL_ADD, ones, NULL, 2),
                DTL_ERR_STATE, remedy);
    CHECK_FAILS(dtl_accumulate(far, DTL_UINT64, DTL_ADD, ones, 2), DTL_ERR_STATE, remedy);
    CHECK_FAILS(dtl_put_signal(near, ones, 8, far, DTL_ADD, 1), DTL_ERR_STATE, remedy);
    CHECK_FAILS(dtl_lock(space_at(&space, next_rank(), LOCK), 1), DTL_ERR_STATE, remedy);
}

static void *work(void *unused)
{
    const uint64_t one = 1;
    if (dtl_shares_memory(next_rank())) {
        CHECK_OK(dtl_lock(space_at(&space, 0, LOCK), DTL_FOREVER));
        CHECK_OK(dtl_unlock(space_at(&space, 0, LOCK)));
    } else {
        check_refusals();
    }
    CHECK_FAILS(dtl_wait_until(space_local(&space, DATA), DTL_UINT64, DTL_EQ, &one, 0.005, NULL),
                DTL_ERR_TIMEOUT, "timed out");
    CHECK_OK(dtl_wait_until(space_local(&space, SIGNAL), DTL_UINT64, DTL_EQ, &one, 30, NULL));
    has_worked = true;
    return unused;
}

static int is_set(void *flag)
{
    return *(atomic_bool *)flag;
}

int main(void)
{
    test_start_at(MPI_THREAD_FUNNELED);
    space = space_open(SPACE_ARRAY, BYTES);

    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, work, NULL), 0);
    dtl_gptr signal = space_at(&space, next_rank(), SIGNAL);
    CHECK_OK(dtl_put_signal(signal, NULL, 0, signal, DTL_SWAP, 1));
    CHECK_OK(dtl_wait_for(is_set, &has_worked, DTL_FOREVER));
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(*(uint64_t *)space_local(&space, DATA), 0);
    space_close(&space);
    return test_finish();
}
