/*
 * An array ends on huge pages whether it is touched before or after its commit, in its owner and
 * in a peer, and the query says what /proc/self/smaps says.
 * layouts: solo node
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#include <string.h>
#include <time.h>

#define BYTES (16 * MIB)

static size_t kernel_huge_bytes(const void *data)
{
    return smaps_total(data, BYTES, "AnonHugePages:") +
           smaps_total(data, BYTES, "ShmemPmdMapped:") +
           smaps_total(data, BYTES, "Shared_Hugetlb:") +
           smaps_total(data, BYTES, "Private_Hugetlb:");
}

static void check_huge_bytes(const dtl_array *array, size_t expected)
{
    CHECK_EQUAL(array_info(array).huge_bytes, expected);
    CHECK_EQUAL(kernel_huge_bytes(dtl_data(array)), expected);
}

static void touch_by_threads(const dtl_array *array)
{
    enum { THREADS = 2 };
#pragma omp parallel for num_threads(THREADS)
    for (int thread = 0; thread < THREADS; thread++) {
        size_t offset;
        size_t bytes;
        CHECK_OK(dtl_thread_share(array, thread, THREADS, &offset, &bytes));
        memset((char *)dtl_data(array) + offset, 1, bytes);
    }
}

static void touched_before_commit(void)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(BYTES, NULL, &array));
    if (job_max(array_info(array).pages == DTL_PAGES_SMALL))
        test_skip("this system gives no huge pages");
    CHECK_EQUAL(array_info(array).resident_bytes, 0);
    touch_by_threads(array);
    CHECK_OK(dtl_commit(array));
    CHECK_EQUAL(array_info(array).resident_bytes, BYTES);
    CHECK_EQUAL((uintptr_t)dtl_data(array) % array_info(array).page_size, 0);
    check_huge_bytes(array, BYTES);

    const char *peer = dtl_direct(dtl_at(array, next_rank(), 0));
    for (size_t offset = 0; offset < BYTES; offset += 4 * KIB)
        CHECK_EQUAL(peer[offset], 1);
    CHECK_EQUAL(kernel_huge_bytes(peer), BYTES);
    CHECK_OK(dtl_free(array));
}

static void touched_after_commit(void)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc(BYTES, NULL, &array));
    CHECK_EQUAL(array_info(array).resident_bytes, 0);
    touch_by_threads(array);
    for (int tries = 0; tries < 1000 && job_max(array_info(array).huge_bytes < BYTES); tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        CHECK_OK(dtl_barrier());
    }
    check_huge_bytes(array, BYTES);
    CHECK_OK(dtl_free(array));
}

static void from_the_heap(void)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(MIB, NULL, &array));
    memset(dtl_data(array), 1, MIB);
    CHECK_OK(dtl_commit(array));
    CHECK_EQUAL(array_info(array).huge_bytes, MIB);
    CHECK_OK(dtl_free(array));
}

static void small_pages_on_request(void)
{
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(BYTES, &(dtl_alloc_options){.pages = DTL_PAGES_SMALL}, &array));
    touch_by_threads(array);
    CHECK_OK(dtl_commit(array));
    CHECK_EQUAL(array_info(array).pages, DTL_PAGES_SMALL);
    CHECK_EQUAL(array_info(array).page_size, smaps_total(dtl_data(array), 1, "KernelPageSize:"));
    check_huge_bytes(array, 0);
    CHECK_OK(dtl_free(array));
}

int main(void)
{
    test_start();
    touched_before_commit();
    touched_after_commit();
    from_the_heap();
    small_pages_on_request();
    return test_finish();
}
