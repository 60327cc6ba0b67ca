/*
 * Invariants of the library's own, never checks of a user's input. `make ASSERTS=1` compiles them
 * in, as CI does; otherwise they are type-checked and cost nothing.
 */
#ifndef UTIL_ASSERT_H
#define UTIL_ASSERT_H

#include "util/error.h"

#include <pthread.h>

#ifndef WITH_ASSERTS
#define WITH_ASSERTS 0
#endif

#define ASSERT(condition)                                                                          \
    (!WITH_ASSERTS || likely(condition)                                                            \
         ? (void)0                                                                                 \
         : error_fatal("%s:%d: a bug in DTL broke the invariant %s; please report it", __FILE__,   \
                       __LINE__, #condition))

/* Of a mutex that is not recursive. It cannot tell which thread holds it. */
#define ASSERT_LOCKED(mutex) ASSERT(pthread_mutex_trylock(mutex) != 0)

/* `unit` is a power of two. */
#define ASSERT_ALIGNED(value, unit) ASSERT(((uintptr_t)(value) & ((unit)-1)) == 0)

#endif
