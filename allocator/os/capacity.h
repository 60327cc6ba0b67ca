/* How much memory there is to be had, so that the OOM killer is not the one to say. */
#ifndef ALLOCATOR_OS_CAPACITY_H
#define ALLOCATOR_OS_CAPACITY_H

#include "util/compiler.h"

#include <dtl/status.h>

/* The machine's memory, or its cgroup's limit if that is less. Needs no start. */
size_t capacity_total(void);

/* The same for processes of a machine that are under the same limit. */
uint64_t capacity_group(void);

/*
 * Refuses a request that could not be touched now. Earlier requests count only as far as they
 * have been touched, since sparse use of large arrays is legitimate.
 */
MUST_CHECK dtl_status capacity_check(size_t bytes);

#endif
