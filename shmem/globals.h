/* The executable's global and static variables, which are symmetric. */
#ifndef SHMEM_GLOBALS_H
#define SHMEM_GLOBALS_H

#include <stdbool.h>
#include <stddef.h>

/* Collective. Makes a region of each run of the executable's writable pages. */
void globals_start(const char *call);

/* Whether a range is read-only in the executable's file, and so holds the same on every PE. */
bool globals_are_constant(const void *address, size_t bytes);

#endif
