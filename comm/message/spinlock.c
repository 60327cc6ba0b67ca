#include "comm/message/spinlock.h"

#include "util/backoff.h"

enum { SPINS = 32, YIELDS = 64 };
#define SLEEP_SECONDS 20e-6

_Alignas(CACHE_LINE) atomic_bool messages_are_locked;

/* Not wait_step, whose polls take this lock. */
void message_wait_for_lock(void)
{
    unsigned tries = 0;
    do {
        if (tries < SPINS)
            backoff_spin();
        else if (tries < SPINS + YIELDS)
            backoff_yield();
        else
            backoff_sleep(SLEEP_SECONDS);
        tries++;
    } while (atomic_load_explicit(&messages_are_locked, memory_order_relaxed) ||
             !message_try_lock());
}
