/* Counters that are always on: each thread adds to a block of its own, and a reader sums them. */
#ifndef UTIL_COUNTERS_H
#define UTIL_COUNTERS_H

#include "util/compiler.h"

#include <dtl/counters.h>

#include <stdatomic.h>
#include <stdbool.h>

enum { COUNTER_COUNT = DTL_COUNT_MESSAGES_RECEIVED + 1 };

struct counter_block {
    _Atomic uint64_t values[COUNTER_COUNT];
    bool listed; /* readers know of it */
    struct counter_block *next;
};

extern INTERNAL FAST_THREAD_LOCAL struct counter_block thread_counters;

void counters_list_thread(void);

/* Sets every counter to zero. No other thread may be counting. */
void counters_reset(void);

/* For a fast path that leaves for its slow one while this is false, and so makes no call. */
static inline bool counters_ready(void)
{
    return thread_counters.listed;
}

static inline void count_when_ready(dtl_counter counter, uint64_t amount)
{
    /* Only this thread writes, so no locked instruction is needed. */
    _Atomic uint64_t *value = &thread_counters.values[counter];
    atomic_store_explicit(value, atomic_load_explicit(value, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

static inline void counter_add(dtl_counter counter, uint64_t amount)
{
    if (unlikely(!counters_ready()))
        counters_list_thread();
    count_when_ready(counter, amount);
}

#endif
