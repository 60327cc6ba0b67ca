#include "shmem/group.h"

#include "shmem/order.h"

#include <dtl.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* One member writes it and all read it. It has a pair of cache lines, fetched together. */
struct slot {
    _Alignas(128) _Atomic uint64_t barriers;
    uint64_t values[2]; /* by the barrier's parity: a member is at most one barrier ahead */
};

struct group *world;

struct mpi_wait {
    MPI_Request *request;
    int code;
};

static int request_finished(void *context)
{
    struct mpi_wait *wait = context;
    int finished = 0;
    wait->code = MPI_Test(wait->request, &finished, MPI_STATUS_IGNORE);
    return finished || wait->code != MPI_SUCCESS;
}

void await_mpi(const char *call, int code, MPI_Request *request)
{
    require_mpi(call, code);
    struct mpi_wait wait = {request, MPI_SUCCESS};
    order_wait(call, request_finished, &wait);
    require_mpi(call, wait.code);
}

struct barrier {
    const struct group *group;
    int arrived; /* members below this one have been seen */
};

static int all_arrived(void *context)
{
    struct barrier *barrier = context;
    const struct group *group = barrier->group;
    for (; barrier->arrived < group->size; barrier->arrived++) {
        const struct slot *slot = &group->slots[barrier->arrived];
        if (atomic_load_explicit(&slot->barriers, memory_order_acquire) < group->barriers)
            return false;
    }
    return true;
}

static void shm_barrier(const char *call, struct group *group, uint64_t value)
{
    struct slot *slot = &group->slots[group->me];
    slot->values[++group->barriers % 2] = value;
    /* Pairs with the load in all_arrived. */
    atomic_store_explicit(&slot->barriers, group->barriers, memory_order_release);
    struct barrier barrier = {group, 0};
    if (!all_arrived(&barrier))
        order_wait(call, all_arrived, &barrier);
}

static uint64_t value_brought(const struct group *group, int member)
{
    return group->slots[member].values[group->barriers % 2];
}

void group_sync(const char *call, struct group *group)
{
    MPI_Request request;
    if (group->slots)
        shm_barrier(call, group, 0);
    else
        await_mpi(call, MPI_Ibarrier(group->comm, &request), &request);
}

void group_gather(const char *call, struct group *group, uint64_t value, uint64_t *values)
{
    if (!group->slots) {
        MPI_Request request;
        int code =
            MPI_Iallgather(&value, 1, MPI_UINT64_T, values, 1, MPI_UINT64_T, group->comm, &request);
        await_mpi(call, code, &request);
        return;
    }
    shm_barrier(call, group, value);
    for (int member = 0; member < group->size; member++)
        values[member] = value_brought(group, member);
}

bool group_agrees(const char *call, struct group *group, uint64_t value)
{
    if (!group->slots) {
        uint64_t bits[2] = {value, ~value}; /* those set anywhere, and those clear anywhere */
        MPI_Request request;
        int code =
            MPI_Iallreduce(MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR, group->comm, &request);
        await_mpi(call, code, &request);
        return (bits[0] & bits[1]) == 0;
    }
    shm_barrier(call, group, value);
    for (int member = 0; member < group->size; member++)
        if (value_brought(group, member) != value)
            return false;
    return true;
}

static bool shares_memory(int pe)
{
    return pe == job.pe || dtl_shares_memory(pe);
}

/* The first member keeps the slots in its DTL heap, if every member can map them there. */
static void set_up_slots(const char *call, struct group *group)
{
    bool together = true;
    for (int member = 0; member < group->size; member++)
        together = together && shares_memory(group->pes[member]);

    void *slots = NULL;
    dtl_gptr at = DTL_GPTR_NULL;
    if (together && group->me == 0) {
        size_t bytes = (size_t)group->size * sizeof(struct slot);
        require_dtl(call, dtl_heap_alloc_aligned(bytes, _Alignof(struct slot), &slots));
        memset(slots, 0, bytes);
        if (group->size > 1)
            require_dtl(call, dtl_gptr_of(slots, &at));
    }
    MPI_Request request;
    await_mpi(call, MPI_Ibcast(&at, sizeof at, MPI_BYTE, 0, group->comm, &request), &request);
    if (group->me != 0)
        slots = dtl_direct(at);

    if (group_agrees(call, group, slots != NULL))
        group->slots = slots;
    else if (group->me == 0)
        require_dtl(call, dtl_heap_free(slots));
}

static struct group *new_group(const char *call, int size)
{
    struct group *group = allocate(call, 1, sizeof *group + (size_t)size * sizeof(int));
    group->size = size;
    return group;
}

static void finish_opening(const char *call, struct group *group)
{
    group->me = group_member_of_pe(group, job.pe);
    require_mpi(call, MPI_Comm_set_errhandler(group->comm, MPI_ERRORS_RETURN));
    set_up_slots(call, group);
}

void group_open_world(const char *call)
{
    world = new_group(call, job.pe_count);
    for (int pe = 0; pe < job.pe_count; pe++)
        world->pes[pe] = pe;
    MPI_Request request;
    await_mpi(call, MPI_Comm_idup(MPI_COMM_WORLD, &world->comm, &request), &request);
    finish_opening(call, world);
}

/* `members` are numbered in `parent`. */
static struct group *open_members(const char *call, const struct group *parent, const int *members,
                                  int size, int tag)
{
    MPI_Group all, chosen;
    MPI_Comm comm;
    require_mpi(call, MPI_Comm_group(parent->comm, &all));
    require_mpi(call, MPI_Group_incl(all, size, members, &chosen));
    int code = MPI_Comm_create_group(parent->comm, chosen, tag, &comm);
    MPI_Group_free(&chosen);
    MPI_Group_free(&all);
    if (code != MPI_SUCCESS)
        return NULL;

    struct group *group = new_group(call, size);
    group->comm = comm;
    for (int member = 0; member < size; member++)
        group->pes[member] = parent->pes[members[member]];
    finish_opening(call, group);
    return group;
}

struct group *group_open_shared(const char *call)
{
    int *members = allocate(call, (size_t)job.pe_count, sizeof *members);
    int size = 0;
    for (int pe = 0; pe < job.pe_count; pe++)
        if (shares_memory(pe))
            members[size++] = pe;
    struct group *group = open_members(call, world, members, size, 0);
    free(members);
    return group;
}

struct group *group_open(const char *call, const struct group *parent, struct triplet members,
                         int tag)
{
    int *list = allocate(call, (size_t)members.size, sizeof *list);
    for (int i = 0; i < members.size; i++)
        list[i] = members.start + i * members.stride;
    struct group *group = open_members(call, parent, list, members.size, tag);
    free(list);
    return group;
}

void group_close(const char *call, struct group *group)
{
    if (group->slots) {
        /* Through MPI, since this is to learn that nobody reads the slots any more. */
        MPI_Request request;
        await_mpi(call, MPI_Ibarrier(group->comm, &request), &request);
        if (group->me == 0)
            require_dtl(call, dtl_heap_free(group->slots));
    }
    group_abandon(group);
}

void group_abandon(struct group *group)
{
    MPI_Comm_free(&group->comm);
    free(group);
}

int group_member_of_pe(const struct group *group, int pe)
{
    int low = 0, high = group->size - 1;
    bool rising = group->pes[low] < group->pes[high];
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (rising ? group->pes[middle] < pe : group->pes[middle] > pe)
            low = middle + 1;
        else
            high = middle;
    }
    return group->pes[low] == pe ? low : -1;
}

int triplet_position(struct triplet members, int member)
{
    int distance = member - members.start;
    if (distance == 0)
        return 0;
    if (members.size == 1 || distance % members.stride != 0)
        return -1;
    int position = distance / members.stride;
    return position > 0 && position < members.size ? position : -1;
}

bool triplet_fits(struct triplet members, const struct group *parent)
{
    if (members.size < 1 || (members.stride == 0 && members.size > 1))
        return false;
    int64_t last = members.start + (int64_t)members.stride * (members.size - 1);
    return members.start >= 0 && members.start < parent->size && last >= 0 && last < parent->size;
}
