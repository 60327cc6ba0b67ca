/*
 * 3,000 arrays with pages of their own are live at once, committed and then published: more than
 * MPICH has windows and Open MPI has attachments. One small page of each is touched.
 * layouts: node windows nodes
 * limit: 600
 * env: DTL_HUGEPAGES=off DTL_ARRAY_THRESHOLD=256K
 */
#include "test/support/job.h"
#include "test/support/usage.h"

enum { ARRAYS = 3000, BYTES = 256 * 1024, MARKED = 100 };

static dtl_array *arrays[ARRAYS];
static dtl_gptr next[ARRAYS];

static void keep_all_live(bool published)
{
    for (int i = 0; i < ARRAYS; i++) {
        dtl_gptr own;
        CHECK_OK(dtl_alloc_local(BYTES, NULL, &arrays[i]));
        pattern_fill((char *)dtl_data(arrays[i]) + BYTES - MARKED, MARKED, i + dtl_rank());
        CHECK_OK(published ? dtl_publish(arrays[i], &own) : dtl_commit(arrays[i]));
        next[i] = gptr_from_next(dtl_at(arrays[i], dtl_rank(), BYTES - MARKED));
    }
    CHECK(!array_info(arrays[ARRAYS - 1]).from_heap);
    for (int i = 0; i < ARRAYS; i++)
        CHECK_REMOTE(next[i], MARKED, i + next_rank());

    /* The usual default limits. */
    CHECK(usage_now().descriptors < 1024);
    CHECK(usage_now().mappings < 65530 / 4);
    CHECK_OK(dtl_barrier());
    for (int i = 0; i < ARRAYS; i++)
        CHECK_OK(dtl_free(arrays[i]));
}

int main(void)
{
    test_start();
    keep_all_live(false);
    keep_all_live(true);
    return test_finish();
}
