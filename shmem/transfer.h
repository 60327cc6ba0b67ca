/* Puts and gets of bytes. Each checks its arguments, and ends the job if one is wrong. */
#ifndef SHMEM_TRANSFER_H
#define SHMEM_TRANSFER_H

#include "shmem/region.h"

enum completion { ON_RETURN, AT_QUIET };

/* `count` elements of `width` bytes; the strides count elements. */
struct strides {
    ptrdiff_t dest;
    ptrdiff_t source;
    size_t count;
    size_t width;
};

void transfer_put(const char *call, void *dest, const void *source, size_t count, size_t width,
                  int pe, enum completion completion);
void transfer_get(const char *call, void *dest, const void *source, size_t count, size_t width,
                  int pe, enum completion completion);
void transfer_put_strided(const char *call, void *dest, const void *source, struct strides strides,
                          int pe);
void transfer_get_strided(const char *call, void *dest, const void *source, struct strides strides,
                          int pe);
void transfer_put_signal(const char *call, void *dest, const void *source, size_t count,
                         size_t width, uint64_t *word, uint64_t signal, int operation, int pe);

#endif
