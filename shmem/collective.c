#include "shmem/collective.h"

#include "shmem/active_set.h"
#include "shmem/globals.h"
#include "shmem/order.h"
#include "shmem/team.h"
#include "shmem/transfer.h"

#include <dtl/runtime.h>

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A reduction folds this much at a time, in the first-level cache. */
enum { FOLD_BYTES = 4096 };

static void check(const struct collective *c, size_t dest_bytes, size_t source_bytes)
{
    if (dest_bytes > 0)
        require_symmetric(c->call, c->dest, dest_bytes);
    if (source_bytes > 0 && !region_find(c->source, source_bytes) &&
        !globals_are_constant(c->source, source_bytes))
        require_symmetric(c->call, c->source, source_bytes);
}

/* MPI counts in ints. */
static bool suits_mpi(const struct collective *c, size_t bytes)
{
    return !c->group->slots && bytes > 0 && bytes <= INT_MAX;
}

/* Members start with themselves, so that they do not all read from the same one at once. */
static int member_at_step(const struct group *group, int step)
{
    return step < group->size - group->me ? group->me + step : step - (group->size - group->me);
}

static void pull(const struct collective *c, size_t dest_offset, size_t source_offset, size_t bytes,
                 int member)
{
    if (bytes > 0)
        transfer_get(c->call, (char *)c->dest + dest_offset,
                     (const char *)c->source + source_offset, bytes, 1, c->group->pes[member],
                     AT_QUIET);
}

/* After this, every member may reuse its source. */
static int finish(const struct collective *c)
{
    if (!c->group->slots)
        order_quiet(c->call);
    group_sync(c->call, c->group);
    return 0;
}

int collective_broadcast(const struct collective *c, int root, bool to_root_too)
{
    struct group *group = c->group;
    if (!group)
        return -1;
    if (root < 0 || root >= group->size)
        die(c->call, "PE_root %d is not among the members; count them from 0 to %d", root,
            group->size - 1);
    size_t bytes = bytes_of(c->call, c->count, c->width);
    bool is_root = group->me == root;
    check(c, bytes, bytes);

    if (suits_mpi(c, bytes)) {
        void *buffer = is_root ? (void *)c->source : c->dest;
        MPI_Request request;
        int code = MPI_Ibcast(buffer, (int)bytes, MPI_BYTE, root, group->comm, &request);
        await_mpi(c->call, code, &request);
        if (is_root && to_root_too)
            pull(c, 0, 0, bytes, root);
        return 0;
    }
    group_sync(c->call, group);
    if (!is_root || (to_root_too && c->dest != c->source))
        pull(c, 0, 0, bytes, root);
    return finish(c);
}

int collective_collect(const struct collective *c)
{
    struct group *group = c->group;
    if (!group)
        return -1;
    size_t bytes = bytes_of(c->call, c->count, c->width);
    check(c, 0, bytes);
    uint64_t *offsets = allocate(c->call, (size_t)group->size + 1, sizeof *offsets);
    group_gather(c->call, group, bytes, offsets + 1);
    for (int member = 0; member < group->size; member++)
        offsets[member + 1] += offsets[member];
    check(c, offsets[group->size], 0);

    for (int step = 0; step < group->size; step++) {
        int member = member_at_step(group, step);
        pull(c, offsets[member], 0, offsets[member + 1] - offsets[member], member);
    }
    free(offsets);
    return finish(c);
}

int collective_fcollect(const struct collective *c)
{
    struct group *group = c->group;
    if (!group)
        return -1;
    size_t bytes = bytes_of(c->call, c->count, c->width);
    size_t total = bytes_of(c->call, (size_t)group->size, bytes);
    check(c, total, bytes);

    if (suits_mpi(c, total)) {
        pull(c, (size_t)group->me * bytes, 0, bytes, group->me);
        MPI_Request request;
        int code = MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, c->dest, (int)bytes, MPI_BYTE,
                                  group->comm, &request);
        await_mpi(c->call, code, &request);
        return 0;
    }
    group_sync(c->call, group);
    for (int step = 0; step < group->size; step++) {
        int member = member_at_step(group, step);
        pull(c, (size_t)member * bytes, 0, bytes, member);
    }
    return finish(c);
}

/* From the first element of an all-to-all's array to the end of its last. */
static size_t strided_bytes(const struct collective *c, ptrdiff_t stride)
{
    if (c->count == 0)
        return 0;
    if (stride < 1)
        die(c->call, "a stride is %td; pass 1 or more", stride);
    size_t step = bytes_of(c->call, (size_t)stride, c->width);
    size_t block = bytes_of(c->call, c->count, step);
    return bytes_of(c->call, (size_t)c->group->size, block) - step + c->width;
}

int collective_alltoall(const struct collective *c, ptrdiff_t dest_stride, ptrdiff_t source_stride)
{
    struct group *group = c->group;
    if (!group)
        return -1;
    size_t total = strided_bytes(c, dest_stride);
    check(c, total, strided_bytes(c, source_stride));
    size_t bytes = c->count * c->width;
    bool contiguous = (dest_stride == 1 && source_stride == 1) || bytes == 0;

    if (contiguous && suits_mpi(c, total)) {
        MPI_Request request;
        int code = MPI_Ialltoall(c->source, (int)bytes, MPI_BYTE, c->dest, (int)bytes, MPI_BYTE,
                                 group->comm, &request);
        await_mpi(c->call, code, &request);
        return 0;
    }
    group_sync(c->call, group);
    struct strides strides = {dest_stride, source_stride, c->count, c->width};
    size_t from = (size_t)group->me * bytes * (size_t)source_stride;
    for (int step = 0; step < group->size; step++) {
        int member = member_at_step(group, step);
        size_t to = (size_t)member * bytes * (size_t)dest_stride;
        if (contiguous)
            pull(c, to, from, bytes, member);
        else
            transfer_get_strided(c->call, (char *)c->dest + to, (const char *)c->source + from,
                                 strides, group->pes[member]);
    }
    return finish(c);
}

/*
 * MPI's own operations are not used: MPI defines none on char, and one definition of each
 * operation gives a program the same answers on one node as on several.
 */
static void reduce_by_mpi(const struct collective *c, MPI_User_function *combine)
{
    MPI_Datatype element;
    MPI_Op op;
    require_mpi(c->call, MPI_Type_contiguous((int)c->width, MPI_BYTE, &element));
    require_mpi(c->call, MPI_Type_commit(&element));
    require_mpi(c->call, MPI_Op_create(combine, true, &op));
    memmove(c->dest, c->source, c->count * c->width);
    MPI_Request request;
    int code =
        MPI_Iallreduce(MPI_IN_PLACE, c->dest, (int)c->count, element, op, c->group->comm, &request);
    await_mpi(c->call, code, &request);
    MPI_Op_free(&op);
    MPI_Type_free(&element);
}

/* Folds one piece of every member's source, in the members' order, so rounding is repeatable. */
static void fold(const struct collective *c, MPI_User_function *combine, size_t offset,
                 size_t bytes, void *result)
{
    _Alignas(max_align_t) char copy[FOLD_BYTES];
    const char *piece = (const char *)c->source + offset;
    int count = (int)(bytes / c->width);
    transfer_get(c->call, result, piece, bytes, 1, c->group->pes[0], ON_RETURN);
    for (int member = 1; member < c->group->size; member++) {
        void *mapped = region_map(piece, bytes, c->group->pes[member]);
        if (!mapped)
            transfer_get(c->call, copy, piece, bytes, 1, c->group->pes[member], ON_RETURN);
        combine(mapped ? mapped : copy, result, &count, NULL);
    }
}

/* Each member folds a run of pieces and writes it to all. Nobody else reads it, so it may be in
 * place. */
static void reduce_own_share(const struct collective *c, MPI_User_function *combine, size_t bytes)
{
    _Alignas(max_align_t) char result[FOLD_BYTES];
    const struct group *group = c->group;
    size_t share = ((bytes - 1) / FOLD_BYTES / (size_t)group->size + 1) * FOLD_BYTES;
    size_t start = (size_t)group->me * share;
    for (size_t offset = start; offset < start + share && offset < bytes; offset += FOLD_BYTES) {
        size_t piece = bytes - offset < FOLD_BYTES ? bytes - offset : FOLD_BYTES;
        fold(c, combine, offset, piece, result);
        for (int step = 0; step < group->size; step++)
            transfer_put(c->call, (char *)c->dest + offset, result, piece, 1,
                         group->pes[member_at_step(group, step)], ON_RETURN);
    }
}

int collective_reduce(const struct collective *c, MPI_User_function *combine)
{
    if (!c->group)
        return -1;
    size_t bytes = bytes_of(c->call, c->count, c->width);
    check(c, bytes, bytes);
    if (suits_mpi(c, bytes)) {
        reduce_by_mpi(c, combine);
        return 0;
    }
    group_sync(c->call, c->group);
    if (bytes == 0)
        return 0;
    if (bytes > FOLD_BYTES) {
        reduce_own_share(c, combine, bytes);
        return finish(c);
    }
    _Alignas(max_align_t) char result[FOLD_BYTES];
    fold(c, combine, 0, bytes, result);
    finish(c);
    memcpy(c->dest, result, bytes); /* only now, since `dest` may be the source that others read */
    return 0;
}

ENTRY(void, shmem_barrier_all, void)
{
    require_running(CALL);
    require_dtl(CALL, dtl_barrier());
}

ENTRY(void, shmem_sync_all, void)
{
    require_running(CALL);
    group_sync(CALL, world);
}

ENTRY(int, shmem_team_sync, shmem_team_t team)
{
    struct group *group = team_group(CALL, team);
    if (!group)
        return -1;
    group_sync(CALL, group);
    return 0;
}

ENTRY(void, shmem_barrier, int PE_start, int logPE_stride, int PE_size, long *pSync)
{
    (void)pSync;
    order_quiet(CALL);
    group_sync(CALL, active_set(CALL, PE_start, logPE_stride, PE_size));
}

ENTRY(void, shmem_sync, int PE_start, int logPE_stride, int PE_size, long *pSync)
{
    (void)pSync;
    group_sync(CALL, active_set(CALL, PE_start, logPE_stride, PE_size));
}
