/* The symmetric heap: untouched DTL arrays, added as the program needs them. */
#ifndef SHMEM_HEAP_H
#define SHMEM_HEAP_H

#include <stddef.h>

/* Collective. Starts the heap with room for one block of `bytes`, which may be 0. */
void heap_start(const char *call, size_t bytes);

/* Forgets the blocks. Their memory goes with the regions. */
void heap_stop(void);

#endif
