/* Ways to write a wrapper from a function's name and the types of its parameters. */
#ifndef TEST_FAULT_WRAP_H
#define TEST_FAULT_WRAP_H

#include "test/fault/inject.h"
#include "test/fault/ledger.h"

#include <errno.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */
#define EACH_1(f, type) f(type, p1)
#define EACH_2(f, type, ...) f(type, p2), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, type, ...) f(type, p3), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, type, ...) f(type, p4), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, type, ...) f(type, p5), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, type, ...) f(type, p6), EACH_5(f, __VA_ARGS__)
#define EACH_7(f, type, ...) f(type, p7), EACH_6(f, __VA_ARGS__)
#define EACH_8(f, type, ...) f(type, p8), EACH_7(f, __VA_ARGS__)
#define EACH_9(f, type, ...) f(type, p9), EACH_8(f, __VA_ARGS__)
#define EACH_10(f, type, ...) f(type, p10), EACH_9(f, __VA_ARGS__)
#define EACH_11(f, type, ...) f(type, p11), EACH_10(f, __VA_ARGS__)
#define EACH_12(f, type, ...) f(type, p12), EACH_11(f, __VA_ARGS__)
#define EACH_13(f, type, ...) f(type, p13), EACH_12(f, __VA_ARGS__)
#define CHOOSE(a, b, c, d, e, f, g, h, i, j, k, l, m, count, ...) EACH_##count
#define EACH(f, ...) CHOOSE(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)(f, __VA_ARGS__)
#define AS_PARAMETER(type, name) type name
#define AS_ARGUMENT(type, name) name

/* Opens a wrapper's definition. The compiler checks it against the real function. */
#define WRAPPER(type, name)                                                                        \
    __typeof__(name) __wrap_##name;                                                                \
    type __wrap_##name

/* When struck, gives `failure` and does nothing. Otherwise the ledger changes by `change`. */
#define WRAP_ACQUIRE(kind, holding, change, type, name, failure, ...)                              \
    WRAPPER(type, name)(EACH(AS_PARAMETER, __VA_ARGS__))                                           \
    {                                                                                              \
        if (STRIKES(kind, name))                                                                   \
            return failure;                                                                        \
        type result = name(EACH(AS_ARGUMENT, __VA_ARGS__));                                        \
        ledger[holding] += change;                                                                 \
        return result;                                                                             \
    }

#define WRAP(type, name, failure, ...)                                                             \
    WRAP_ACQUIRE(FAULT_SURVIVABLE, HELD_BLOCKS, 0, type, name, failure, __VA_ARGS__)

/* A release that fails has released even so, as close has: else the fault itself would leak. */
#define WRAP_RELEASE(holding, change, name, failure, ...)                                          \
    WRAPPER(int, name)(EACH(AS_PARAMETER, __VA_ARGS__))                                            \
    {                                                                                              \
        int result = name(EACH(AS_ARGUMENT, __VA_ARGS__));                                         \
        ledger[holding] -= (result == 0) * (change);                                               \
        return STRIKES(FAULT_SURVIVABLE, name) ? failure : result;                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WITH_ERRNO(number, result) (errno = (number), (result))

#endif
