/*
 * Collectives on a group. Members that share memory meet, copy straight from each other's sources
 * and meet again. Others use MPI's collectives, or the same copying by gets where MPI has none that
 * fits. Each returns 0, or -1 for a NULL group: that of SHMEM_TEAM_INVALID.
 */
#ifndef SHMEM_COLLECTIVE_H
#define SHMEM_COLLECTIVE_H

#include "shmem/group.h"

struct collective {
    const char *call;
    struct group *group;
    void *dest;
    const void *source;
    size_t count; /* of elements; the specification's `nelems` or `nreduce` */
    size_t width;
};

int collective_broadcast(const struct collective *c, int root, bool to_root_too);
int collective_collect(const struct collective *c);
int collective_fcollect(const struct collective *c);
int collective_alltoall(const struct collective *c, ptrdiff_t dest_stride, ptrdiff_t source_stride);

/* `combine` folds its first array into its second. */
int collective_reduce(const struct collective *c, MPI_User_function *combine);

#endif
