/* The clock, and the three ways to let time pass. */
#ifndef UTIL_BACKOFF_H
#define UTIL_BACKOFF_H

#include <time.h>

/* Seconds on a clock that never goes back. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* One step of a spin loop. */
static inline void backoff_spin(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Lets another thread that wants this core run. */
void backoff_yield(void);

/* `seconds` is below one. A signal may cut it short. */
void backoff_sleep(double seconds);

#endif
