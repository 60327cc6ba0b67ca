/* Words of the six atomic types, and the processor's atomics on them. */
#ifndef COMM_BASE_WORD_H
#define COMM_BASE_WORD_H

#include "util/error.h"

#include <dtl/atomic.h>

#include <stdatomic.h>
#include <string.h>

/* A value of any type. One of four bytes lies at the start. */
union word {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
};

static inline size_t word_bytes(dtl_type type)
{
    return type == DTL_INT32 || type == DTL_UINT32 || type == DTL_FLOAT ? 4 : 8;
}

static inline bool word_is_integer(dtl_type type)
{
    return (unsigned)type <= DTL_UINT64;
}

static inline bool word_is_long(dtl_type type)
{
    return type == DTL_INT64 || type == DTL_UINT64;
}

static inline bool word_supports(dtl_type type, dtl_op op)
{
    bool is_bitwise = op == DTL_AND || op == DTL_OR || op == DTL_XOR;
    return (unsigned)op <= DTL_LOAD &&
           (word_is_integer(type) || ((unsigned)type <= DTL_DOUBLE && !is_bitwise));
}

/* DTL_ERR_INVALID unless word_supports. */
MUST_CHECK dtl_status word_check(dtl_type type, dtl_op op);

/* `from` and `to` need no alignment. */
static inline union word word_read(const void *from, dtl_type type)
{
    union word value = {.u64 = 0};
    if (word_bytes(type) == 8)
        memcpy(&value, from, 8);
    else
        memcpy(&value, from, 4);
    return value;
}

/* Does nothing if `to` is NULL. */
static inline void word_write(void *to, dtl_type type, union word value)
{
    if (to && word_bytes(type) == 8)
        memcpy(to, &value, 8);
    else if (to)
        memcpy(to, &value, 4);
}

/* What `op` makes of a word that holds `value`. */
union word word_combine(dtl_type type, dtl_op op, union word value, union word operand);

/* For what the processor has no one instruction for. */
union word word_update_by_loop(void *at, dtl_type type, dtl_op op, union word operand);

/* Applies an atomic_fetch_ function or the like to a word of either width; gives the old value. */
#define WORD_APPLY(function, at, type, value)                                                      \
    (word_bytes(type) == 8 ? (union word){.u64 = function((_Atomic uint64_t *)(at), (value).u64)}  \
                           : (union word){.u32 = function((_Atomic uint32_t *)(at), (value).u32)})

static inline union word word_load(const void *at, dtl_type type)
{
    union word value = {.u64 = 0};
    if (word_bytes(type) == 8)
        value.u64 = atomic_load((const _Atomic uint64_t *)at);
    else
        value.u32 = atomic_load((const _Atomic uint32_t *)at);
    return value;
}

/* `at` is aligned and word_supports holds. Sequentially consistent. */
static ALWAYS_INLINE void word_update(void *at, dtl_type type, dtl_op op, const void *operand,
                                      void *old)
{
    if (op == DTL_LOAD) {
        word_write(old, type, word_load(at, type));
        return;
    }
    union word value = word_read(operand, type);
    /* With its result unused, a bitwise update is one instruction rather than a loop. */
    if (op == DTL_ADD && word_is_integer(type))
        word_write(old, type, WORD_APPLY(atomic_fetch_add, at, type, value));
    else if (op == DTL_XOR && !old)
        (void)WORD_APPLY(atomic_fetch_xor, at, type, value);
    else if (op == DTL_OR && !old)
        (void)WORD_APPLY(atomic_fetch_or, at, type, value);
    else if (op == DTL_AND && !old)
        (void)WORD_APPLY(atomic_fetch_and, at, type, value);
    else if (op == DTL_SWAP)
        word_write(old, type, WORD_APPLY(atomic_exchange, at, type, value));
    else
        word_write(old, type, word_update_by_loop(at, type, op, value));
}

static ALWAYS_INLINE void word_compare_swap(void *at, dtl_type type, const void *expected,
                                            const void *desired, void *old)
{
    union word seen = word_read(expected, type);
    union word value = word_read(desired, type);
    if (word_bytes(type) == 8)
        atomic_compare_exchange_strong((_Atomic uint64_t *)at, &seen.u64, value.u64);
    else
        atomic_compare_exchange_strong((_Atomic uint32_t *)at, &seen.u32, value.u32);
    word_write(old, type, seen);
}

#endif
