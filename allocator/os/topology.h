/*
 * The NUMA nodes that this process may allocate on and that have memory, as hwloc sees them.
 * They are indexed from 0 in the order of the kernel's node numbers.
 */
#ifndef ALLOCATOR_OS_TOPOLOGY_H
#define ALLOCATOR_OS_TOPOLOGY_H

#include "util/compiler.h"

#include <dtl/status.h>

#include <stdbool.h>

enum { TOPOLOGY_MAX_NUMA = 256 };

struct numa_node {
    unsigned number; /* the kernel's */
    size_t bytes;
    char cpus[64]; /* such as "0-7,16-23" */
};

/* allocator_start calls this; a program without an allocator may. */
MUST_CHECK dtl_status topology_load(void);
void topology_unload(void);

/* At least one. */
unsigned topology_numa_count(void);
const struct numa_node *topology_numa(unsigned index);

/* One more than the highest NUMA node number of the machine, usable or not. */
unsigned topology_number_limit(void);

/* The index of the usable NUMA node nearest to a CPU, and to the calling thread. */
unsigned topology_numa_of_cpu(unsigned cpu);
unsigned topology_current_numa(void);

/* Where the threads of this process may run. */
struct cpu_binding {
    unsigned cpus;
    unsigned numa_count;
    bool on_numa[TOPOLOGY_MAX_NUMA]; /* by index */
};

void topology_binding(struct cpu_binding *binding);

/* These set the policy of pages yet to be touched. On failure they give false and set errno. */
MUST_CHECK bool topology_prefer(void *data, size_t bytes, unsigned index);
MUST_CHECK bool topology_interleave(void *data, size_t bytes);
MUST_CHECK bool topology_forget_policy(void *data, size_t bytes);

#endif
