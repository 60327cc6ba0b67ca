/*
 * Atomics on naturally aligned words. They are atomic with each other from any rank and thread, as
 * long as all use one type and one region for the word. One thread's atomics on one word happen in
 * order. `old` receives the value before the update; it may be NULL, and the update then completes
 * at the next flush.
 */
#ifndef DTL_ATOMIC_H
#define DTL_ATOMIC_H

#include <dtl/gptr.h>

DTL_BEGIN_DECLS

typedef enum dtl_type {
    DTL_INT32,
    DTL_UINT32,
    DTL_INT64,
    DTL_UINT64,
    DTL_FLOAT,
    DTL_DOUBLE
} dtl_type;

/*
 * DTL_AND, DTL_OR and DTL_XOR take integers only. DTL_LOAD ignores its operand, which may be NULL.
 * Given a NaN, or zeros of both signs, DTL_MIN and DTL_MAX may keep either value.
 */
typedef enum dtl_op {
    DTL_ADD,
    DTL_AND,
    DTL_OR,
    DTL_XOR,
    DTL_MIN,
    DTL_MAX,
    DTL_SWAP,
    DTL_LOAD
} dtl_op;

dtl_status dtl_atomic(dtl_gptr at, dtl_type type, dtl_op op, const void *operand, void *old);

/* Stores *desired if the word has the same bits as *expected. */
dtl_status dtl_compare_swap(dtl_gptr at, dtl_type type, const void *expected, const void *desired,
                            void *old);

/*
 * Applies operands[i] to at[i], for words of any regions and ranks; a word may appear many times.
 * All are checked before any changes. Much faster than a loop of dtl_atomic.
 */
dtl_status dtl_atomic_batch(const dtl_gptr *at, dtl_type type, dtl_op op, const void *operands,
                            void *old, size_t count);

/* Applies operands[i] to word i of a range, each atomically. Completes at the next flush. */
dtl_status dtl_accumulate(dtl_gptr to, dtl_type type, dtl_op op, const void *operands,
                          size_t count);

/* 1 if the processor's own atomics on dtl_direct(at) are atomic with the calls above; else 0. */
int dtl_cpu_atomics_safe(dtl_gptr at);

DTL_END_DECLS

#endif
