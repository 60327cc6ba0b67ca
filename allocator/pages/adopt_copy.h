/* Checking and saving a range of the program's own memory, for adoption. */
#ifndef ALLOCATOR_PAGES_ADOPT_COPY_H
#define ALLOCATOR_PAGES_ADOPT_COPY_H

#include "util/compiler.h"

#include <dtl/status.h>

/*
 * Writes whole pages to a hole in a file, but for those that are zero, and reads none that was
 * never touched. Fails unless all are private, readable, writable and not the stack. Once it has
 * begun to copy it stores to nothing but its stack, so the range may hold any library's variables.
 */
MUST_CHECK dtl_status adopt_copy_save(const char *data, size_t bytes, int file, size_t offset);

#endif
