/*
 * Waits and tests: comparisons by type, masks, empty sets, fairness, and updates nobody flushed.
 * layouts: solo node nodes windows
 */
#include "test/shmem/pes.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */
#define COMPARISONS(N, T, unused)                                                                  \
    static void compare_##N(void)                                                                  \
    {                                                                                              \
        static T at[3] = {5, (T)-1, 6};                                                            \
        const T values[3] = {5, 0, 6};                                                             \
        size_t indices[3];                                                                         \
        for (T value = 4; value <= 6; value++) {                                                   \
            CHECK_EQUAL(shmem_##N##_test(at, SHMEM_CMP_EQ, value), 5 == value);                    \
            CHECK_EQUAL(shmem_##N##_test(at, SHMEM_CMP_NE, value), 5 != value);                    \
            CHECK_EQUAL(shmem_##N##_test(at, SHMEM_CMP_GT, value), 5 > value);                     \
            CHECK_EQUAL(shmem_##N##_test(at, SHMEM_CMP_GE, value), 5 >= value);                    \
            CHECK_EQUAL(shmem_##N##_test(at, SHMEM_CMP_LT, value), 5 < value);                     \
            CHECK_EQUAL(shmem_##N##_test(at, SHMEM_CMP_LE, value), 5 <= value);                    \
        }                                                                                          \
        CHECK_EQUAL(shmem_test(at + 1, SHMEM_CMP_LT, 1), at[1] < 1);                               \
        CHECK_EQUAL(shmem_wait_until_any(at, 3, NULL, SHMEM_CMP_EQ, 6), 2);                        \
        CHECK_EQUAL(shmem_##N##_test_any_vector(at, 3, NULL, SHMEM_CMP_NE, values), 1);            \
        CHECK_EQUAL(shmem_wait_until_some_vector(at, 3, indices, NULL, SHMEM_CMP_EQ, values), 2);  \
        CHECK_EQUAL(indices[0] + indices[1], 2);                                                   \
    }
#define RUN(N, T, unused) compare_##N();
/* NOLINTEND(bugprone-macro-parentheses) */

WAIT_TYPES(COMPARISONS, )

static int words[4] = {1, 0, 1, 0};

static void masks_leave_words_out(void)
{
    const int zeros_out[] = {0, 1, 0, -7}, ones_out[] = {1, 0, 1, 0}, values[] = {1, 9, 1, 9};
    size_t indices[4];
    CHECK(!shmem_test_all(words, 4, NULL, SHMEM_CMP_EQ, 1));
    CHECK(shmem_test_all(words, 4, zeros_out, SHMEM_CMP_EQ, 1));
    CHECK(!shmem_test_all_vector(words, 4, NULL, SHMEM_CMP_EQ, values));
    CHECK(shmem_test_all_vector(words, 4, zeros_out, SHMEM_CMP_EQ, values));
    CHECK(shmem_test_any(words, 4, ones_out, SHMEM_CMP_EQ, 1) == SIZE_MAX);
    CHECK_EQUAL(shmem_test_some(words, 4, indices, ones_out, SHMEM_CMP_EQ, 1), 0);
    CHECK_EQUAL(shmem_test_some_vector(words, 4, indices, ones_out, SHMEM_CMP_LE, values), 2);
    CHECK_EQUAL(indices[0] * indices[1], 3);
    shmem_wait_until_all(words, 4, zeros_out, SHMEM_CMP_EQ, 1);
    shmem_wait_until_all_vector(words, 4, zeros_out, SHMEM_CMP_EQ, values);
}

static void an_empty_set_returns_at_once(int *at, size_t count, const int *status)
{
    size_t indices[4];
    shmem_wait_until_all(at, count, status, SHMEM_CMP_EQ, 9);
    CHECK(shmem_wait_until_any(at, count, status, SHMEM_CMP_EQ, 9) == SIZE_MAX);
    CHECK_EQUAL(shmem_wait_until_some(at, count, indices, status, SHMEM_CMP_EQ, 9), 0);
    CHECK_EQUAL(shmem_test_all(at, count, status, SHMEM_CMP_EQ, 9), 1);
    CHECK(shmem_test_any(at, count, status, SHMEM_CMP_GE, 0) == SIZE_MAX);
    CHECK_EQUAL(shmem_test_some(at, count, indices, status, SHMEM_CMP_GE, 0), 0);
}

static void any_comes_to_every_word(void)
{
    unsigned seen[2] = {0, 0};
    for (int call = 0; call < 200; call++)
        seen[call % 2] |= 1U << shmem_test_any(words, 4, NULL, SHMEM_CMP_GE, 0);
    CHECK(seen[0] == 0xf && seen[1] == 0xf);
}

enum sending { PUT, ATOMIC, SIGNAL, SENDINGS };
enum waiting { WAIT, TEST, COMPUTE, WAITINGS };

static void send_token(uint64_t *token, uint64_t value, enum sending how)
{
    if (how == PUT)
        shmem_uint64_p(token, value, right);
    else if (how == ATOMIC)
        shmem_uint64_atomic_inc(token, right);
    else
        shmem_putmem_signal(NULL, NULL, 0, token, value, SHMEM_SIGNAL_SET, right);
}

static void await_token(uint64_t *token, uint64_t value, enum waiting how)
{
    if (how == WAIT)
        shmem_wait_until(token, SHMEM_CMP_EQ, value);
    while (how == TEST && !shmem_test(token, SHMEM_CMP_EQ, value))
        continue;
    while (__atomic_load_n(token, __ATOMIC_ACQUIRE) != value)
        continue;
}

/* A token goes round the ring with no fence or quiet. If one is held back, this never ends. */
static void updates_arrive_unflushed(uint64_t *token)
{
    /* A PE that makes no call at all is served only by the progress thread. */
    bool served = dtl_progress_in_force() != DTL_PROGRESS_CALLS;
    uint64_t value = 0;
    for (enum waiting waiting = WAIT; waiting < (served ? WAITINGS : COMPUTE); waiting++) {
        for (enum sending sending = PUT; sending < SENDINGS; sending++) {
            value++;
            if (me == 0)
                send_token(token, value, sending);
            await_token(token, value, me == 0 ? waiting : WAIT);
            if (me != 0)
                send_token(token, value, sending);
            shmem_barrier_all();
        }
    }
}

static void a_fence_orders_puts(void)
{
    static long data[1000], flag;
    long mine[1000];
    for (int i = 0; i < 1000; i++)
        mine[i] = i + me;
    shmem_long_put_nbi(data, mine, 1000, right);
    shmem_fence();
    shmem_long_p(&flag, 1, right);
    shmem_wait(&flag, 0);
    for (int i = 999; i >= 0; i--)
        CHECK_EQUAL(data[i], i + left);
    shmem_quiet();
}

int main(void)
{
    static uint64_t token;
    start_ring();
    WAIT_TYPES(RUN, )
    masks_leave_words_out();
    an_empty_set_returns_at_once(NULL, 0, NULL);
    an_empty_set_returns_at_once(words, 4, (const int[]){1, 1, 1, 1});
    any_comes_to_every_word();
    updates_arrive_unflushed(&token);
    updates_arrive_unflushed(shmem_calloc(1, sizeof token));
    a_fence_orders_puts();
    return finish_ring();
}
