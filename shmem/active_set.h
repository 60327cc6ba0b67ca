/* Active sets: the deprecated way to name the PEs of a collective. */
#ifndef SHMEM_ACTIVE_SET_H
#define SHMEM_ACTIVE_SET_H

struct group;

/* Collective over the set the first time it is named; its group is kept from then on. */
struct group *active_set(const char *call, int start, int log_stride, int size);

void active_sets_stop(void);

#endif
