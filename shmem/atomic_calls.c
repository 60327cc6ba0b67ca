/* The typed atomics. The non-blocking ones have finished when they return. */
#include "shmem/atomic.h"
#include "shmem/team.h"

static ALWAYS_INLINE void *checked_fetch(const char *call, void *fetch)
{
    if (unlikely(!fetch))
        die(call, "`fetch` is NULL; pass the address that is to get the old value");
    return fetch;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */

/* The statements of the entry points: drop the old value, return it, or store it in *fetch. */
#define POST(T, op, word, operand) atomic_update(CALL, op, word, operand, NULL, sizeof(T), pe)
#define FETCH(T, op, word, operand) \
    return *(T *)atomic_update(CALL, op, word, operand, &(T){0}, sizeof(T), pe)
#define FETCH_NBI(T, op, word, operand) \
    atomic_update(CALL, op, word, operand, checked_fetch(CALL, fetch), sizeof(T), pe)
#define COMPARE_SWAP(T, old) atomic_compare_swap(CALL, dest, &cond, &value, old, sizeof(T), pe)

#define OP_add DTL_ADD
#define OP_and DTL_AND
#define OP_or DTL_OR
#define OP_xor DTL_XOR

#define UPDATE(N, T, op) \
    DEFINE_PAIR(void, N##_atomic##op, POST(T, OP##op, dest, &value), T *dest, T value) \
    DEFINE_PAIR(T, N##_atomic_fetch##op, FETCH(T, OP##op, dest, &value), T *dest, T value) \
    DEFINE_PAIR(void, N##_atomic_fetch##op##_nbi, FETCH_NBI(T, OP##op, dest, &value), \
                T *fetch, T *dest, T value)

#define STANDARD(N, T, unused) \
    DEFINE_PAIR(void, N##_atomic_inc, POST(T, DTL_ADD, dest, &(T){1}), T *dest) \
    DEFINE_PAIR(T, N##_atomic_fetch_inc, FETCH(T, DTL_ADD, dest, &(T){1}), T *dest) \
    DEFINE_PAIR(void, N##_atomic_fetch_inc_nbi, FETCH_NBI(T, DTL_ADD, dest, &(T){1}), \
                T *fetch, T *dest) \
    DEFINE_PAIR(T, N##_atomic_compare_swap, return *(T *)COMPARE_SWAP(T, &(T){0}), \
                T *dest, T cond, T value) \
    DEFINE_PAIR(void, N##_atomic_compare_swap_nbi, COMPARE_SWAP(T, checked_fetch(CALL, fetch)), \
                T *fetch, T *dest, T cond, T value)

#define EXTENDED(N, T, unused) \
    DEFINE_PAIR(T, N##_atomic_fetch, FETCH(T, DTL_LOAD, source, NULL), const T *source) \
    DEFINE_PAIR(void, N##_atomic_fetch_nbi, FETCH_NBI(T, DTL_LOAD, source, NULL), \
                T *fetch, const T *source) \
    DEFINE_PAIR(void, N##_atomic_set, POST(T, DTL_SWAP, dest, &value), T *dest, T value) \
    DEFINE_PAIR(T, N##_atomic_swap, FETCH(T, DTL_SWAP, dest, &value), T *dest, T value) \
    DEFINE_PAIR(void, N##_atomic_swap_nbi, FETCH_NBI(T, DTL_SWAP, dest, &value), \
                T *fetch, T *dest, T value)

#define OLD_STANDARD(N, T, unused) \
    DEFINE(void, shmem_##N##_add, POST(T, DTL_ADD, dest, &value), T *dest, T value, int pe) \
    DEFINE(T, shmem_##N##_fadd, FETCH(T, DTL_ADD, dest, &value), T *dest, T value, int pe) \
    DEFINE(void, shmem_##N##_inc, POST(T, DTL_ADD, dest, &(T){1}), T *dest, int pe) \
    DEFINE(T, shmem_##N##_finc, FETCH(T, DTL_ADD, dest, &(T){1}), T *dest, int pe) \
    DEFINE(T, shmem_##N##_cswap, return *(T *)COMPARE_SWAP(T, &(T){0}), \
           T *dest, T cond, T value, int pe)

#define OLD_EXTENDED(N, T, unused) \
    DEFINE(T, shmem_##N##_fetch, FETCH(T, DTL_LOAD, source, NULL), const T *source, int pe) \
    DEFINE(void, shmem_##N##_set, POST(T, DTL_SWAP, dest, &value), T *dest, T value, int pe) \
    DEFINE(T, shmem_##N##_swap, FETCH(T, DTL_SWAP, dest, &value), T *dest, T value, int pe)

/* NOLINTEND(bugprone-macro-parentheses) */

DTL_SHMEM_AMO(STANDARD, )
DTL_SHMEM_AMO(UPDATE, _add)
DTL_SHMEM_EXTENDED_AMO(EXTENDED, )
DTL_SHMEM_BITWISE_AMO(UPDATE, _and)
DTL_SHMEM_BITWISE_AMO(UPDATE, _or)
DTL_SHMEM_BITWISE_AMO(UPDATE, _xor)
DTL_SHMEM_SIGNED(OLD_STANDARD, )
DTL_SHMEM_OLD_EXTENDED_AMO(OLD_EXTENDED, )
DEFINE(long, shmem_swap, FETCH(long, DTL_SWAP, dest, &value), long *dest, long value, int pe)
/* clang-format on */
