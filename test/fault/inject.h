/*
 * Chooses the call to fail. While a thread is armed, the first wrapped call that it reaches by a
 * path not yet tried fails, and no other. Repeating an operation until nothing strikes therefore
 * fails each of its calls in turn, however often it polls.
 */
#ifndef TEST_FAULT_INJECT_H
#define TEST_FAULT_INJECT_H

#include <stdbool.h>

enum fault_kind {
    FAULT_SURVIVABLE, /* a path is a whole call stack */
    FAULT_FATAL       /* may end the job. Each costs one, so a path is just a call site. */
};

void fault_arm(enum fault_kind kind);

/* Gives the function that failed since fault_arm, or NULL. */
const char *fault_disarm(void);

/* The path that struck last will strike again. */
void fault_repeat(void);

/* Only `function` fails, unless that is NULL, and not on its first `count` paths. */
void fault_select(const char *function, int count);

/* For wrappers: whether this call fails. */
#define STRIKES(kind, name) fault_strikes(kind, #name, __builtin_return_address(0))
bool fault_strikes(enum fault_kind kind, const char *function, void *caller);

#endif
