#include "comm/rma/held_locks.h"

#include "util/error.h"

#include <stdlib.h>
#include <string.h>

enum { FEW = 2 };

static FAST_THREAD_LOCAL struct held_locks {
    size_t count;
    struct held_lock few[FEW];
    /* Replaces `few` once that overflows. Freed with the last lock, so a thread's end leaks
     * nothing. */
    struct held_lock *many;
    size_t many_capacity;
} mine;

static struct held_lock *list(void)
{
    return mine.many ? mine.many : mine.few;
}

struct held_lock *held_lock_find(dtl_gptr lock)
{
    /* The latest first: locks are mostly released in reverse. */
    for (size_t i = mine.count; i-- > 0;)
        if (gptr_equal(list()[i].lock, lock))
            return &list()[i];
    return NULL;
}

SLOW_PATH static dtl_status grow(void)
{
    struct held_lock *larger = malloc(2 * mine.count * sizeof *larger);
    if (!larger)
        return fail_malloc("the list of held locks");
    memcpy(larger, list(), mine.count * sizeof *larger);
    free(mine.many);
    mine.many = larger;
    mine.many_capacity = 2 * mine.count;
    return DTL_OK;
}

dtl_status held_lock_add(dtl_gptr lock, struct held_lock **held)
{
    dtl_status status = mine.count == (mine.many ? mine.many_capacity : FEW) ? grow() : DTL_OK;
    if (status != DTL_OK)
        return status;
    *held = &list()[mine.count++];
    (*held)->lock = lock;
    return DTL_OK;
}

void held_lock_remove(struct held_lock *held)
{
    *held = list()[--mine.count];
    if (mine.count == 0 && mine.many) {
        free(mine.many);
        mine.many = NULL;
    }
}
