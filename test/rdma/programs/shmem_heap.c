/*
 * Usage: shmem_heap first-touch|block|interleave
 *
 * A block of the symmetric heap is pinned, and yet on huge pages. With DTL_NUMA=block or interleave
 * it is also placed as the argument says, although one thread touches all of it.
 */
#include "test/guest/probe.h"
#include "test/support/check.h"

#include <shmem.h>

#include <stdio.h>
#include <string.h>

/* All of the heap's first chunk. */
enum { PAGES = 16 };
#define BYTES (PAGES * HUGE_PAGE)

/* One character for each huge page: its node's digit, or '?' if no one node has all of it. */
static void map_nodes(const char *block, char map[PAGES + 1])
{
    memset(map, '?', PAGES);
    map[PAGES] = '\0';
    for (size_t page = 0; page < PAGES; page++)
        for (int node = 0; node < NODES; node++)
            if (bytes_on_node(block + page * HUGE_PAGE, HUGE_PAGE, node) == HUGE_PAGE)
                map[page] = (char)('0' + node);
}

static void check_placement(const char *policy, const char *map)
{
    if (strcmp(policy, "block") == 0) {
        CHECK_EQUAL(strspn(map, "0"), PAGES / 2);
        CHECK_EQUAL(strspn(map + PAGES / 2, "1"), PAGES / 2);
    } else if (strcmp(policy, "interleave") == 0) {
        CHECK(!strstr(map, "00") && !strstr(map, "11"));
    }
    CHECK(!strchr(map, '?'));
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    test_start();
    shmem_init();
    int me = shmem_my_pe();
    int next = (me + 1) % shmem_n_pes();

    char *block = shmem_malloc(BYTES);
    CHECK(block);
    touch_pages(block, BYTES, (char)(me + 1));
    shmem_barrier_all();
    for (size_t offset = 0; offset < BYTES; offset += HUGE_PAGE)
        CHECK_EQUAL(shmem_char_g(block + offset, next), next + 1);
    shmem_barrier_all();

    char map[PAGES + 1];
    map_nodes(block, map);
    struct huge_bytes pages = smaps_huge_bytes(block, BYTES);
    size_t huge = pages.hugetlb + pages.thp;
    size_t immovable = immovable_bytes(block, BYTES);
    printf("heap of PE %d: a block of %zu MiB has %zu pinned, on nodes %s; its chunk has %zu on "
           "huge pages\n",
           me, BYTES / MIB, immovable / MIB, map, huge / MIB);
    fflush(stdout);
    shmem_barrier_all();

    dtl_page_info info;
    CHECK_OK(dtl_query_pages(block, BYTES, &info));
    CHECK_EQUAL(info.huge_bytes, BYTES);
    CHECK(huge >= BYTES);
    CHECK_EQUAL(immovable, BYTES);
    check_placement(argv[1], map);
    shmem_finalize();
    return test_finish();
}
