/*
 * Threads' shares cover an array in order, in nearly equal runs of whole pages, or of cache lines
 * if the array is from the heap.
 * layouts: solo
 */
#include "test/support/job.h"

static void check_shares(const dtl_array *array, size_t page, int threads)
{
    size_t total = array_info(array).bytes;
    size_t most_pages = (total + page - 1) / page / (size_t)threads + 1;
    size_t covered = 0;
    for (int thread = 0; thread < threads; thread++) {
        size_t offset;
        size_t bytes;
        CHECK_OK(dtl_thread_share(array, thread, threads, &offset, &bytes));
        CHECK_EQUAL(offset, covered);
        CHECK(bytes == 0 || offset == 0 || ((uintptr_t)dtl_data(array) + offset) % page == 0);
        CHECK(bytes <= most_pages * page);
        covered += bytes;
    }
    CHECK_EQUAL(covered, total);
}

static void check_array(size_t bytes, dtl_pages pages)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(bytes, &(dtl_alloc_options){.pages = pages}, &array));
    size_t page = array_info(array).from_heap ? 64 : array_info(array).page_size;
    const int thread_counts[] = {1, 2, 3, 7, 64, 1000};
    for (size_t i = 0; i < LENGTH(thread_counts); i++)
        check_shares(array, page, thread_counts[i]);
    CHECK_OK(dtl_free(array));
}

static void bad_threads(void)
{
    dtl_array *array = patterned_local(SMALL_ARRAY);
    size_t untouched = 7;
    CHECK_FAILS(dtl_thread_share(array, 0, 0, &untouched, &untouched), DTL_ERR_INVALID, "thread");
    CHECK_FAILS(dtl_thread_share(array, 2, 2, &untouched, &untouched), DTL_ERR_INVALID, "thread");
    CHECK_FAILS(dtl_thread_share(array, -1, 2, &untouched, &untouched), DTL_ERR_INVALID, "thread");
    CHECK_FAILS(dtl_thread_share(array, 0, 2, &untouched, NULL), DTL_ERR_INVALID, "NULL");
    CHECK_FAILS(dtl_thread_share(NULL, 0, 2, &untouched, &untouched), DTL_ERR_INVALID, "NULL");
    CHECK_EQUAL(untouched, 7);
}

int main(void)
{
    test_start();
    check_array(0, DTL_PAGES_DEFAULT);
    check_array(SMALL_ARRAY, DTL_PAGES_DEFAULT);
    check_array(LARGE_ARRAY, DTL_PAGES_DEFAULT);
    check_array(41 * MIB + 5, DTL_PAGES_DEFAULT);
    check_array(41 * MIB + 5, DTL_PAGES_SMALL);
    bad_threads();
    return test_finish();
}
