/* Two ranks map each other's hugetlb arrays on huge pages, with no page of the pool spent on it. */
#include "test/guest/probe.h"
#include "test/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTES (8 * MIB)

static void print_mapping(const void *data)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps != NULL);
    for (char line[1024]; fgets(line, sizeof line, maps);) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        if (start <= (uintptr_t)data && (uintptr_t)data < strtoull(rest + 1, NULL, 16))
            printf("mapped: %s", strchr(line, '/') ? strchr(line, '/') : line);
    }
    fclose(maps);
}

static void exchange(char mark)
{
    int peer = 1 - dtl_rank();
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(BYTES, NULL, &array));
    char *own = dtl_data(array);
    touch_halves(own, BYTES, (char)(mark + dtl_rank()));
    CHECK_OK(dtl_commit(array));
    long available = pool_count("free_hugepages") - pool_count("resv_hugepages");
    CHECK_OK(dtl_barrier());

    char *theirs = dtl_direct(dtl_at(array, peer, 0));
    CHECK(theirs != NULL);
    for (size_t offset = 0; offset < BYTES; offset += SMALL_PAGE)
        CHECK_EQUAL(theirs[offset], mark + peer);
    CHECK(smaps_huge_bytes(theirs, BYTES).hugetlb >= BYTES);
    CHECK(percent_local(theirs, BYTES) >= 99);
    CHECK_EQUAL(pool_count("free_hugepages") - pool_count("resv_hugepages"), available);
    print_mapping(theirs);

    CHECK_OK(dtl_put(dtl_at(array, peer, BYTES - 1), &mark, 1));
    CHECK_OK(dtl_barrier());
    CHECK_EQUAL(own[BYTES - 1], mark);
    CHECK_OK(dtl_free(array));
}

int main(void)
{
    test_start();
    CHECK_EQUAL(dtl_size(), 2);
    exchange(10);
    exchange(20); /* on fresh pages, through the mapping that the peer kept */
    return test_finish();
}
