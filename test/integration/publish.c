/*
 * One rank makes an array or a heap block reachable, and takes it back, with no call by any peer.
 * layouts: solo node windows mixed windowless
 */
#include "test/support/job.h"
#include "test/support/refusal.h"

static void published_array(size_t bytes)
{
    dtl_array *array = patterned_local(bytes);
    dtl_gptr own;
    CHECK_OK(dtl_publish(array, &own));
    CHECK_EQUAL(dtl_gptr_rank(own), dtl_rank());
    CHECK_FAILS(dtl_publish(array, &own), DTL_ERR_STATE, "dtl_publish");
    CHECK_FAILS(dtl_deregister(own), DTL_ERR_INVALID, "dtl_deregister");
    CHECK(dtl_direct(dtl_at(array, dtl_rank(), 0)) == dtl_data(array));

    dtl_gptr next = gptr_from_next(own);
    CHECK_REMOTE(next, bytes, next_rank());
    CHECK_EQUAL(dtl_direct(next) != NULL, dtl_shares_memory(next_rank()));
    CHECK_REFUSED(dtl_gptr_add(next, (ptrdiff_t)bytes), DTL_ERR_RANGE);
    /* Every rank has published the same number of arrays, but these are not parts of one. */
    if (dtl_size() > 1)
        CHECK_REFUSED(dtl_gptr_on(own, next_rank()), DTL_ERR_INVALID);
    job_sync();

    /* The peer has the entry cached, and hears of the free only through plain MPI. */
    CHECK_OK(dtl_free(array));
    job_sync();
    CHECK_REFUSED(next, DTL_ERR_STALE);

    array = patterned_local(bytes);
    CHECK_OK(dtl_publish(array, &own));
    CHECK_REMOTE(gptr_from_next(own), bytes, next_rank());
    CHECK_REFUSED(next, DTL_ERR_STALE);
    job_sync();
    CHECK_OK(dtl_free(array));
}

/* Each block outgrows the heap, and its pointer reaches the peer through global memory. */
static void growing_heap(void)
{
    dtl_array *mailbox = zeroed_array(sizeof(dtl_gptr));
    for (size_t bytes = SMALL_ARRAY; bytes < 300 * MIB; bytes *= 64) {
        void *block;
        CHECK_OK(dtl_heap_alloc(bytes, &block));
        char *tail = (char *)block + bytes - SMALL_ARRAY;
        pattern_fill(tail, SMALL_ARRAY, dtl_rank());
        dtl_gptr own;
        CHECK_OK(dtl_gptr_of(tail, &own));
        CHECK(dtl_direct(own) == tail);
        CHECK_OK(dtl_put(dtl_at(mailbox, previous_rank(), 0), &own, sizeof own));
        CHECK_OK(dtl_barrier());

        dtl_gptr next = *(dtl_gptr *)dtl_data(mailbox);
        CHECK_REMOTE(next, SMALL_ARRAY, next_rank());
        CHECK_EQUAL(dtl_direct(next) != NULL, dtl_shares_memory(next_rank()));
        CHECK_REFUSED(dtl_gptr_add(next, (ptrdiff_t)(GIB << 10)), DTL_ERR_RANGE);
        CHECK_OK(dtl_barrier());
    }
    dtl_gptr at;
    CHECK_FAILS(dtl_gptr_of(&at, &at), DTL_ERR_INVALID, "heap");
}

int main(void)
{
    test_start();
    published_array(SMALL_ARRAY);
    published_array(LARGE_ARRAY);
    growing_heap();
    return test_finish();
}
