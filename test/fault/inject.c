#include "test/fault/inject.h"

#include "test/support/check.h"

#include <execinfo.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PATHS = 4096, MOST_FRAMES = 48 };

static _Thread_local bool armed;
static enum fault_kind armed_kind;
static _Thread_local const char *struck;
static int to_pass_over;
static const char *only_function;

static uint64_t tried[MOST_PATHS];
static size_t tried_count;

void fault_arm(enum fault_kind kind)
{
    armed = true;
    armed_kind = kind;
}

const char *fault_disarm(void)
{
    const char *function = struck;
    armed = false;
    struck = NULL;
    return function;
}

void fault_repeat(void)
{
    tried_count--;
}

void fault_select(const char *function, int count)
{
    only_function = function;
    to_pass_over = count;
}

static uint64_t hash_of(void *const *frames, int count)
{
    uint64_t hash = 0;
    for (int i = 0; i < count; i++) {
        uint64_t state = hash ^ (uintptr_t)frames[i];
        hash = test_random(&state);
    }
    return hash;
}

static bool is_new(uint64_t path)
{
    for (size_t i = 0; i < tried_count; i++)
        if (tried[i] == path)
            return false;
    CHECK(tried_count < MOST_PATHS);
    tried[tried_count++] = path;
    return true;
}

bool fault_strikes(enum fault_kind kind, const char *function, void *caller)
{
    if (!armed || struck || kind != armed_kind ||
        (only_function && strcmp(function, only_function) != 0))
        return false;
    void *frames[MOST_FRAMES] = {__builtin_return_address(0), caller};
    int count = kind == FAULT_FATAL ? 2 : backtrace(frames, MOST_FRAMES);
    if (!is_new(hash_of(frames, count)) || to_pass_over-- > 0)
        return false;
    struck = function;
    /* For addr2line, when what follows is a crash or a hang. */
    extern const char __executable_start;
    fprintf(stderr, "fault: %s at %#tx\n", function,
            (const char *)caller - &__executable_start - 1);
    return true;
}
