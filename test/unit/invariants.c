/* With `make ASSERTS=1`, a broken invariant ends the process and says which. */
#include "allocator/segment/range_tree.h"
#include "test/support/allocator_test.h"
#include "util/assert.h"

static void check_fatal(void (*body)(void), const char *invariant)
{
    if (!WITH_ASSERTS)
        skip();
    struct outcome outcome = run_in_child(body);
    assert_int_not_equal(outcome.status, 0);
    assert_contains(outcome.messages, "broke the invariant");
    assert_contains(outcome.messages, invariant);
}

static void free_a_range_twice(void)
{
    static char range[64];
    struct range_tree set = {0};
    range_tree_add(&set, range, sizeof range);
    range_tree_add(&set, range + 8, 8);
    range_tree_clear(&set);
}

static void a_range_that_is_freed_twice_is_fatal(void **state)
{
    (void)state;
    check_fatal(free_a_range_twice, "range_tree_overlap");
}

static void punch_half_a_page(void)
{
    start_allocator(usual_settings());
    struct span span = new_span(HUGE_PAGE);
    segment_punch(span.segment, span.segment_offset, span.page_size / 2, false);
}

static void a_range_that_is_not_whole_pages_is_fatal(void **state)
{
    (void)state;
    check_fatal(punch_half_a_page, "page_size");
}

static void skip_a_lock(void)
{
    static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
    static pthread_mutex_t skipped = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&held);
    ASSERT_LOCKED(&held);
    ASSERT_LOCKED(&skipped);
    pthread_mutex_unlock(&held);
}

static void a_lock_that_is_not_held_is_fatal(void **state)
{
    (void)state;
    check_fatal(skip_a_lock, "&skipped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_that_is_freed_twice_is_fatal),
        cmocka_unit_test(a_range_that_is_not_whole_pages_is_fatal),
        cmocka_unit_test(a_lock_that_is_not_held_is_fatal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
