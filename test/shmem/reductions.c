/*
 * Every reduction on every type, in place and not, short and long.
 * layouts: solo node crowd nodes mixed
 */
#include "test/shmem/pes.h"

#include <complex.h>

static long sync_array[SHMEM_REDUCE_SYNC_SIZE];

/* A PE's two elements. The second has the top bit set on PE 0, which tells signed from unsigned. */
#define FIRST(T, pe) ((T)(3 + (pe) % 3 * 2))
#define SECOND(T, pe) ((pe) == 0 ? (T)-2 : (T)1)

#define FOLD_and(a, b) ((a) & (b))
#define FOLD_or(a, b) ((a) | (b))
#define FOLD_xor(a, b) ((a) ^ (b))
#define FOLD_max(a, b) ((a) > (b) ? (a) : (b))
#define FOLD_min(a, b) ((a) < (b) ? (a) : (b))
#define FOLD_sum(a, b) ((a) + (b))
#define FOLD_prod(a, b) ((a) * (b))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and statements. */
#define REDUCES(name, T, op, statement)                                                            \
    static void name(void)                                                                         \
    {                                                                                              \
        static T from[2], to[3];                                                                   \
        T first = FIRST(T, 0), second = SECOND(T, 0);                                              \
        for (int pe = 1; pe < pes; pe++) {                                                         \
            first = (T)FOLD##op(first, FIRST(T, pe));                                              \
            second = (T)FOLD##op(second, (T)1);                                                    \
        }                                                                                          \
        from[0] = FIRST(T, me), from[1] = SECOND(T, me);                                           \
        statement;                                                                                 \
        check_equal(__FILE__, __LINE__, #name, (to[0] == first) & (to[1] == second) & !to[2], 1);  \
    }
#define ON_TEAM(N, T, op)                                                                          \
    REDUCES(team_##N##op, T, op, shmem_##N##op##_reduce(SHMEM_TEAM_WORLD, to, from, 2))
#define ON_SET(N, T, op)                                                                           \
    REDUCES(set_##N##op, T, op, static T work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];                      \
            shmem_##N##op##_to_all(to, from, 2, 0, 0, pes, work, sync_array))
#define LIST_TEAM(N, T, op) team_##N##op,
#define LIST_SET(N, T, op) set_##N##op,
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
#define EVERY_REDUCTION(TEAM, SET) \
    BITWISE_TYPES(TEAM, _and) BITWISE_TYPES(TEAM, _or) BITWISE_TYPES(TEAM, _xor) \
    RMA_TYPES(TEAM, _max) RMA_TYPES(TEAM, _min) \
    ARITHMETIC_TYPES(TEAM, _sum) ARITHMETIC_TYPES(TEAM, _prod) \
    OLD_INTEGER_TYPES(SET, _and) OLD_INTEGER_TYPES(SET, _or) \
    OLD_INTEGER_TYPES(SET, _xor) \
    OLD_ORDERED_TYPES(SET, _max) OLD_ORDERED_TYPES(SET, _min) \
    OLD_ARITHMETIC_TYPES(SET, _sum) OLD_ARITHMETIC_TYPES(SET, _prod)

EVERY_REDUCTION(ON_TEAM, ON_SET)
static void (*const reductions[])(void) = {EVERY_REDUCTION(LIST_TEAM, LIST_SET)};
/* clang-format on */

static void sums(size_t count, bool in_place)
{
    long *from = shmem_calloc(count + 1, sizeof *from);
    long *to = in_place ? from : shmem_calloc(count + 1, sizeof *to);
    for (size_t i = 0; i < count; i++)
        from[i] = (long)i + me;
    CHECK_EQUAL(shmem_sum_reduce(SHMEM_TEAM_WORLD, to, from, count), 0);
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(to[i], (long)i * pes + pes * (pes - 1) / 2);
    CHECK_EQUAL(to[count], 0);
}

static void complex_numbers_multiply_as_such(void)
{
    static double complex product;
    double complex expected = 1;
    for (int pe = 0; pe < pes; pe++)
        expected *= 1 + 2 * I;
    product = 1 + 2 * I;
    shmem_prod_reduce(SHMEM_TEAM_WORLD, &product, &product, 1);
    CHECK(product == expected);
}

static void small_integers_wrap_around(void)
{
    static unsigned char bytes[256];
    memset(bytes, 200, sizeof bytes);
    shmem_sum_reduce(SHMEM_TEAM_WORLD, bytes, bytes, sizeof bytes);
    CHECK_EQUAL(bytes[100], 200 * pes % 256);
}

int main(void)
{
    start_ring();
    for (size_t i = 0; i < sizeof reductions / sizeof *reductions; i++)
        reductions[i]();
    const size_t counts[] = {0, 1, 512, 513, 20001};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        sums(counts[i], false);
        sums(counts[i], true);
    }
    complex_numbers_multiply_as_such();
    small_integers_wrap_around();
    return finish_ring();
}
