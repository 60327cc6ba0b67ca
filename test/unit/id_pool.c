/* The pool of region ids. */
#include "comm/table/id_pool.h"
#include "util/hash.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct id_pool pool;

static void every_number_is_given_once_and_then_reused(void **state)
{
    (void)state;
    uint32_t number;
    for (uint32_t expected = 0; expected < ID_POOL_SIZE; expected++) {
        assert_true(id_pool_take(&pool, expected - expected % 5000, &number));
        assert_int_equal(number, expected);
    }
    assert_false(id_pool_take(&pool, 0, &number));
    id_pool_return(&pool, 123456);
    assert_false(id_pool_take(&pool, 123457, &number));
    assert_true(id_pool_take(&pool, 0, &number));
    assert_int_equal(number, 123456);
    id_pool_clear(&pool);
}

static void it_gives_what_a_plain_search_gives(void **state)
{
    (void)state;
    enum { RANGE = 6000, STEPS = 30000 };
    static bool used[RANGE + STEPS];
    for (uint64_t step = 1; step <= STEPS; step++) {
        uint32_t chosen = (uint32_t)(hash_mix(step) % RANGE);
        if (used[chosen] && step % 3 == 0) {
            id_pool_return(&pool, chosen);
            used[chosen] = false;
            continue;
        }
        uint32_t number;
        assert_true(id_pool_take(&pool, chosen, &number));
        while (used[chosen])
            chosen++;
        assert_int_equal(number, chosen);
        assert_true(pool.end > number);
        used[chosen] = true;
    }
    for (uint32_t number = 0; number < RANGE + STEPS; number++)
        if (used[number])
            id_pool_return(&pool, number);
    assert_int_equal(pool.end, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_number_is_given_once_and_then_reused),
        cmocka_unit_test(it_gives_what_a_plain_search_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
