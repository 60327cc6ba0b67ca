/* How the library defines its public functions. */
#ifndef SHMEM_ENTRY_H
#define SHMEM_ENTRY_H

#include <pshmem.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and statements. */

/* Opens the definition of pNAME, and makes NAME a weak alias that a profiler may replace. */
#define ENTRY(result, name, ...)                                                                   \
    extern __typeof__(p##name) name __attribute__((weak, alias("p" #name)));                       \
    result p##name(__VA_ARGS__)

/* Inside an ENTRY: the name that the program called. Every function that can fail takes it. */
#define CALL (&__func__[1])

/* An entry point of one statement. */
#define DEFINE(result, name, statement, ...)                                                       \
    ENTRY(result, name, __VA_ARGS__)                                                               \
    {                                                                                              \
        statement;                                                                                 \
    }

/* shmem_NAME and shmem_ctx_NAME. In `statement`, `pe` is a number in the world team. */
#define DEFINE_PAIR(result, name, statement, ...)                                                  \
    DEFINE(result, shmem_##name, statement, __VA_ARGS__, int pe)                                   \
    ENTRY(result, shmem_ctx_##name, shmem_ctx_t ctx, __VA_ARGS__, int pe)                          \
    {                                                                                              \
        pe = context_pe(CALL, ctx, pe);                                                            \
        statement;                                                                                 \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
/* On an extern variable that a fast path reads: saves the load through the global offset table. */
#define INTERNAL __attribute__((visibility("hidden")))

#endif
