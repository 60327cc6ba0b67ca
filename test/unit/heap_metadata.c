/*
 * jemalloc's own tables stay out of the heap, though before 5.3 it asks the heap's hooks for them.
 * They grow only once in a process, so this test has one to itself.
 */
#include "allocator/heap/heap.h"
#include "test/support/allocator_test.h"

#define LIMIT (256 * MIB)

/* Enough slabs to outgrow the tables that an arena is made with. */
static void *blocks[LIMIT / 4 * 3 / KIB];

static void an_emptied_heap_is_whole_and_can_start_again(void **state)
{
    (void)state;
    struct allocator_settings settings = usual_settings();
    settings.heap_bytes = LIMIT;
    for (int round = 0; round < 2; round++) {
        start_allocator(settings);
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            assert_ok(heap_alloc(KIB, 0, &blocks[i]));
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            heap_free(blocks[i]);
        assert_ok(heap_alloc(LIMIT, 0, &blocks[0]));
        allocator_stop();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        allocator_test(an_emptied_heap_is_whole_and_can_start_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
