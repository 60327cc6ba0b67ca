/*
 * Every atomic on every type, by its typed, generic and deprecated names; none is lost in a race.
 * layouts: solo node nodes mixed
 */
#include "test/shmem/pes.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

/* Each PE works on its right neighbour's word. The word after it shows a write that is too wide. */
#define STANDARD(N, T, unused)                                                                     \
    static void standard_##N(void)                                                                 \
    {                                                                                              \
        static T at[2] = {(T)-2, 77};                                                              \
        T old[3];                                                                                  \
        shmem_##N##_atomic_inc(at, right);                                                         \
        EXPECT(shmem_##N##_atomic_fetch_inc(at, right) == (T)-1);                                  \
        shmem_atomic_add(at, 5, right);                                                            \
        EXPECT(shmem_ctx_##N##_atomic_fetch_add(SHMEM_CTX_DEFAULT, at, 2, right) == 5);            \
        EXPECT(shmem_##N##_atomic_compare_swap(at, 6, 1, right) == 7);                             \
        EXPECT(shmem_atomic_compare_swap(SHMEM_CTX_DEFAULT, at, 7, 9, right) == 7);                \
        shmem_##N##_atomic_fetch_inc_nbi(&old[0], at, right);                                      \
        shmem_atomic_fetch_add_nbi(&old[1], at, 10, right);                                        \
        shmem_##N##_atomic_compare_swap_nbi(&old[2], at, 20, 30, right);                           \
        shmem_quiet();                                                                             \
        EXPECT(old[0] == 9), EXPECT(old[1] == 10), EXPECT(old[2] == 20);                           \
        EXPECT(shmem_g(at, right) == 30), EXPECT(shmem_g(at + 1, right) == 77);                    \
    }

#define EXTENDED(N, T, unused)                                                                     \
    static void extended_##N(void)                                                                 \
    {                                                                                              \
        static T word;                                                                             \
        T old[2];                                                                                  \
        shmem_##N##_atomic_set(&word, (T)1.5, right);                                              \
        EXPECT(shmem_atomic_fetch((const T *)&word, right) == (T)1.5);                             \
        EXPECT(shmem_##N##_atomic_swap(&word, (T)-3, right) == (T)1.5);                            \
        shmem_atomic_swap_nbi(&old[0], &word, 4, right);                                           \
        shmem_##N##_atomic_fetch_nbi(&old[1], &word, right);                                       \
        shmem_quiet();                                                                             \
        EXPECT(old[0] == (T)-3), EXPECT(old[1] == 4);                                              \
    }

#define BITWISE(N, T, unused)                                                                      \
    static void bitwise_##N(void)                                                                  \
    {                                                                                              \
        static T word = 0x0f;                                                                      \
        T old[3];                                                                                  \
        shmem_##N##_atomic_and(&word, 0x3c, right);                                                \
        shmem_##N##_atomic_or(&word, 0x14, right);                                                 \
        shmem_atomic_xor(&word, 0x05, right);                                                      \
        EXPECT(shmem_atomic_fetch_and(&word, 0x0f, right) == 0x19);                                \
        EXPECT(shmem_##N##_atomic_fetch_or(&word, 0x21, right) == 0x09);                           \
        EXPECT(shmem_##N##_atomic_fetch_xor(&word, 0x03, right) == 0x29);                          \
        shmem_##N##_atomic_fetch_and_nbi(&old[0], &word, 0x0e, right);                             \
        shmem_atomic_fetch_or_nbi(&old[1], &word, 0x03, right);                                    \
        shmem_##N##_atomic_fetch_xor_nbi(&old[2], &word, 0x01, right);                             \
        shmem_quiet();                                                                             \
        EXPECT(old[0] == 0x2a), EXPECT(old[1] == 0x0a), EXPECT(old[2] == 0x0b);                    \
        EXPECT(shmem_g(&word, right) == 0x0a);                                                     \
    }

#define DEPRECATED(N, T, unused)                                                                   \
    static void deprecated_##N(void)                                                               \
    {                                                                                              \
        static T word;                                                                             \
        shmem_##N##_set(&word, 1, right);                                                          \
        shmem_inc(&word, right);                                                                   \
        shmem_##N##_add(&word, 3, right);                                                          \
        EXPECT(shmem_##N##_finc(&word, right) == 5);                                               \
        EXPECT(shmem_fadd(&word, 4, right) == 6);                                                  \
        EXPECT(shmem_##N##_cswap(&word, 10, 11, right) == 10);                                     \
        EXPECT(shmem_swap(&word, 12, right) == 11);                                                \
        EXPECT(shmem_##N##_fetch(&word, right) == 12);                                             \
    }

#define RUN(N, T, family) family##N();
/* NOLINTEND(bugprone-macro-parentheses) */

AMO_TYPES(STANDARD, )
EXTENDED_AMO_TYPES(EXTENDED, )
BITWISE_AMO_TYPES(BITWISE, )
SIGNED_TYPES(DEPRECATED, )

/* The owner takes part, so a mix of the processor's atomics and MPI's would lose updates. */
static void no_update_is_lost(long *counter)
{
    const int rounds = shmem_team_n_pes(SHMEM_TEAM_SHARED) == pes ? 100000 : 100;
    shmem_sync_all();
    for (int round = 0; round < rounds; round++) {
        shmem_long_atomic_inc(counter, 0);
        shmem_long_atomic_fetch_add(counter, 2, 0);
    }
    shmem_barrier_all();
    CHECK_EQUAL(shmem_long_atomic_fetch(counter, 0), 3L * rounds * pes);
}

int main(void)
{
    static long counter;
    start_ring();
    AMO_TYPES(RUN, standard_)
    EXTENDED_AMO_TYPES(RUN, extended_)
    BITWISE_AMO_TYPES(RUN, bitwise_)
    SIGNED_TYPES(RUN, deprecated_)
    no_update_is_lost(&counter);
    no_update_is_lost(shmem_calloc(1, sizeof(long)));
    return finish_ring();
}
