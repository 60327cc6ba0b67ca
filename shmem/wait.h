/* Waits and tests on this PE's own symmetric words, of any integer type of 2, 4 or 8 bytes. */
#ifndef SHMEM_WAIT_H
#define SHMEM_WAIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct watch {
    const char *call;
    bool blocks; /* a wait; else a test */
    const void *words;
    size_t count;
    size_t width;
    bool is_signed;
    const int *status; /* NULL, or nonzero for each word to leave out */
    int comparison;
    const void *values;
    bool value_each; /* `values` has one for each word; else one for all */
};

/* Each returns what the specification says for the calls of that name. */
int watch_all(const struct watch *watch);
size_t watch_any(const struct watch *watch);
size_t watch_some(const struct watch *watch, size_t *indices);

#endif
