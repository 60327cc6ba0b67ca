/* The typed waits and tests. */
#include "shmem/entry.h"
#include "shmem/wait.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define WATCH(T, blocks, words, count, status, cmp, values, value_each) \
    (&(struct watch){CALL, blocks, words, count, sizeof(T), (T)-1 < 1, status, cmp, values, \
                     value_each})
#define ONE(T, blocks, cmp) WATCH(T, blocks, ivar, 1, NULL, cmp, &cmp_value, false)
#define SCALAR(T, blocks) WATCH(T, blocks, ivars, nelems, status, cmp, &cmp_value, false)
#define VECTOR(T, blocks) WATCH(T, blocks, ivars, nelems, status, cmp, cmp_values, true)

#define ANY_AND_SOME(name, form, T, watch, comparand) \
    DEFINE(size_t, name##_any##form, return watch_any(watch), \
           T *ivars, size_t nelems, const int *status, int cmp, comparand) \
    DEFINE(size_t, name##_some##form, return watch_some(watch, indices), \
           T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, comparand)

#define MANY(N, form, T, KIND, comparand) \
    DEFINE(void, N##_wait_until_all##form, watch_all(KIND(T, true)), \
           T *ivars, size_t nelems, const int *status, int cmp, comparand) \
    DEFINE(int, N##_test_all##form, return watch_all(KIND(T, false)), \
           T *ivars, size_t nelems, const int *status, int cmp, comparand) \
    ANY_AND_SOME(N##_wait_until, form, T, KIND(T, true), comparand) \
    ANY_AND_SOME(N##_test, form, T, KIND(T, false), comparand)

#define WAIT_UNTIL(name, T) \
    DEFINE(void, name, watch_all(ONE(T, true, cmp)), T *ivar, int cmp, T cmp_value)
#define WAIT(name, T) DEFINE(void, name, watch_all(ONE(T, true, SHMEM_CMP_NE)), T *ivar, T cmp_value)

#define TYPED(N, T, unused) \
    WAIT_UNTIL(shmem_##N##_wait_until, T) \
    DEFINE(int, shmem_##N##_test, return watch_all(ONE(T, false, cmp)), \
           T *ivar, int cmp, T cmp_value) \
    MANY(shmem_##N, , T, SCALAR, T cmp_value) \
    MANY(shmem_##N, _vector, T, VECTOR, const T *cmp_values)
#define OLD(N, T, unused) WAIT(shmem_##N##_wait, T)
/* NOLINTEND(bugprone-macro-parentheses) */

DTL_SHMEM_WAIT(TYPED, )
DTL_SHMEM_OLD_INTEGERS(OLD, )
WAIT_UNTIL(shmem_wait_until, long)
WAIT(shmem_wait, long)
/* clang-format on */
