/*
 * Adopted memory keeps its address and contents, is mapped by peers, and is private again after
 * the free.
 * layouts: solo mixed
 */
#include "test/support/job.h"

#include <stdlib.h>
#include <string.h>

#define PAGE (64 * KIB) /* a multiple of every system's page size */

static _Alignas(PAGE) char globals[3 * PAGE];

static void bad_ranges(void)
{
    dtl_array *array = (dtl_array *)globals;
    CHECK_FAILS(dtl_adopt(globals + 8, PAGE, &array), DTL_ERR_INVALID, "page");
    CHECK(!array);
    CHECK_FAILS(dtl_adopt(globals, PAGE + 8, &array), DTL_ERR_INVALID, "page");
    CHECK_FAILS(dtl_adopt(NULL, PAGE, &array), DTL_ERR_INVALID, "dtl_adopt");

    dtl_array *own = patterned_local(LARGE_ARRAY);
    CHECK_FAILS(dtl_adopt(dtl_data(own), PAGE, &array), DTL_ERR_INVALID, "dtl_adopt");
    CHECK_OK(dtl_free(own));
}

static dtl_array *adopt_and_use(char *data, size_t bytes)
{
    pattern_fill(data, bytes, dtl_rank());
    dtl_array *array;
    CHECK_OK(dtl_adopt(data, bytes, &array));
    CHECK(dtl_data(array) == data);
    CHECK_OK(dtl_commit(array));

    dtl_gptr next = dtl_at(array, next_rank(), 0);
    CHECK_REMOTE(next, bytes, next_rank());
    CHECK_EQUAL(dtl_direct(next) != NULL, dtl_shares_memory(next_rank()));
    CHECK_OK(dtl_put(next, "put", sizeof "put"));
    CHECK_OK(dtl_barrier());
    CHECK(strcmp(data, "put") == 0);
    pattern_fill(data, bytes, 50);
    return array;
}

static void free_gives_it_back(char *data, size_t bytes)
{
    CHECK_OK(dtl_free(adopt_and_use(data, bytes)));
    dtl_array *reuser = patterned_array(LARGE_ARRAY);
    CHECK_PATTERN(data, bytes, 50);
    CHECK_OK(dtl_free(reuser));
}

int main(void)
{
    test_start();
    bad_ranges();
    free_gives_it_back(globals + PAGE, PAGE);
    free_gives_it_back(globals + PAGE, PAGE); /* only private memory can be adopted */
    CHECK(globals[PAGE - 1] == 0 && globals[2 * PAGE] == 0);

    char *large = aligned_alloc(PAGE, 3 * MIB);
    CHECK(large);
    free_gives_it_back(large, 3 * MIB);
    free(large);

    (void)adopt_and_use(globals, sizeof globals);
    int result = test_finish();
    CHECK_PATTERN(globals, sizeof globals, 50);
    return result;
}
