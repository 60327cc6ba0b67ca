#include "comm/node/node.h"

#include "allocator/segment/peer_mapping.h"
#include "comm/base/gptr.h"
#include "comm/job/world.h"
#include "comm/team/agree.h"
#include "util/log.h"

#include <dtl/runtime.h>

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>

_Static_assert((int)SEGMENT_MAX <= (int)ENTRY_NO_SEGMENT, "a segment's index fits in an entry");

struct introduction {
    struct mapping_handle handle;
    int rank;
};

struct whereabouts {
    uint64_t control_address;
    uint64_t table_address; /* its distance from the control block depends on the machine */
    int leader;
};

struct node node;

static struct mapping own_file;
static struct whereabouts *directory; /* by rank */
static struct introduction next_on_machine;
static pthread_mutex_t segment_lock = PTHREAD_MUTEX_INITIALIZER;

/* The table starts on a page of any size that Linux has, as a network's registration prefers. */
static size_t control_bytes(void)
{
    size_t receipts = (size_t)node.ranks_on_machine * sizeof(struct shared_receipt);
    return round_up(sizeof(struct control_block) + receipts, 64 * KIB);
}

static void meet(struct neighbour *neighbour, int rank, char *file, size_t file_bytes)
{
    neighbour->rank = rank;
    neighbour->control = (struct control_block *)(void *)file;
    neighbour->file_bytes = file_bytes;
    neighbour->table_block = file + control_bytes();
    neighbour->rows = (void *)(neighbour->table_block + table_layout_for(world.size).rows);
}

static void forget_neighbours(void)
{
    for (int i = 0; i < node.size; i++) {
        struct neighbour *neighbour = &node.neighbours[i];
        if (neighbour->rank == world.rank)
            continue;
        for (unsigned segment = 0; segment < SEGMENT_MAX; segment++)
            if (neighbour->segments[segment])
                peer_file_unmap(neighbour->segments[segment],
                                neighbour->control->segments[segment].bytes);
        peer_file_unmap((char *)neighbour->control, neighbour->file_bytes);
    }
    node.size = 0;
}

static dtl_status map_neighbours(const struct introduction *introductions)
{
    for (; node.size < node.ranks_on_machine; node.size++) {
        const struct introduction *other = &introductions[node.size];
        char *file = own_file.base;
        if (other->rank != world.rank) {
            dtl_status status = peer_file_map(&other->handle, &file);
            if (status != DTL_OK)
                return status;
        }
        meet(&node.neighbours[node.size], other->rank, file, other->handle.bytes);
    }
    return DTL_OK;
}

static void introduce(MPI_Comm machine, struct introduction *introductions)
{
    struct introduction own = {own_file.handle, world.rank};
    REQUIRE_MPI(MPI_Allgather, &own, sizeof own, MPI_BYTE, introductions, sizeof own, MPI_BYTE,
                machine);
    for (int i = 0; i < node.ranks_on_machine; i++)
        if (introductions[i].rank == world.rank)
            next_on_machine = introductions[(i + 1) % node.ranks_on_machine];
}

/* Collective over the machine: true if every rank there has mapped every other's file. */
static bool probe(MPI_Comm machine, const struct introduction *introductions)
{
    int first_failure = map_neighbours(introductions) == DTL_OK ? world.size : world.rank;
    REQUIRE_MPI(MPI_Allreduce, MPI_IN_PLACE, &first_failure, 1, MPI_INT, MPI_MIN, machine);
    if (first_failure == world.rank && world.settings.transport == TRANSPORT_AUTO)
        log_line(LOG_WARN,
                 "the ranks of this machine cannot map each other's memory and will use MPI, "
                 "which is slower: %s",
                 error_cause());
    if (first_failure != world.size)
        forget_neighbours();
    return first_failure == world.size;
}

static dtl_status create_own_file(bool shared)
{
    size_t slots = world.settings.table_entries;
    if (slots > GPTR_OFFSET_LIMIT / sizeof(struct cache_slot))
        return fail(DTL_ERR_CONFIG, "DTL_TABLE_ENTRIES=%zu is more than memory can hold; lower it",
                    slots);
    dtl_status status = mapping_create(
        "dtl-table", control_bytes() + table_block_bytes(world.size, slots), shared, &own_file);
    if (status == DTL_OK)
        table_format_block(own_file.base + control_bytes(), slots);
    return status;
}

static void exchange_whereabouts(void)
{
    for (int i = 0; i < node.size; i++)
        node.by_rank[node.neighbours[i].rank] = &node.neighbours[i];
    node.own = node.by_rank[world.rank];
    node.rank_count = (unsigned)world.size;
    if (node.size > 1)
        punch_log_use(&node.own->control->punches);

    struct whereabouts own = {(uintptr_t)node.own->control, (uintptr_t)node.own->table_block,
                              node.neighbours[0].rank};
    REQUIRE_MPI(MPI_Allgather, &own, sizeof own, MPI_BYTE, directory, sizeof own, MPI_BYTE,
                world.comm);
}

static dtl_status check_policy(void)
{
    if (world.settings.transport != TRANSPORT_SHM || node_is_world())
        return DTL_OK;
    return fail(DTL_ERR_UNSUPPORTED,
                "DTL_TRANSPORT=shm needs every rank to map every other's memory, but %s; use "
                "DTL_TRANSPORT=auto",
                node.ranks_on_machine < world.size ? "the job spans several machines"
                                                   : "the system refuses that");
}

dtl_status node_start(void)
{
    MPI_Comm machine = MPI_COMM_NULL;
    REQUIRE_MPI(MPI_Comm_split_type, world.comm, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL,
                &machine);
    REQUIRE_MPI(MPI_Comm_size, machine, &node.ranks_on_machine);
    bool may_share = node.ranks_on_machine > 1 && world.settings.transport != TRANSPORT_MPI;

    struct introduction *introductions =
        calloc((size_t)node.ranks_on_machine, sizeof *introductions);
    node.neighbours = calloc((size_t)node.ranks_on_machine, sizeof *node.neighbours);
    node.by_rank = calloc((size_t)world.size, sizeof(struct neighbour *));
    directory = calloc((size_t)world.size, sizeof *directory);
    dtl_status status = introductions && node.neighbours && node.by_rank && directory
                            ? create_own_file(may_share)
                            : fail_malloc("the list of ranks");
    status = agree(team_world(), OPERATION_INIT, status);
    if (status == DTL_OK) {
        introduce(machine, introductions);
        if (!may_share || !probe(machine, introductions))
            meet(&node.neighbours[node.size++], world.rank, own_file.base, own_file.bytes);
        exchange_whereabouts();
        status = check_policy();
    }
    free(introductions);
    (void)CALL_MPI(MPI_Comm_free, &machine);
    return status;
}

void node_stop(void)
{
    punch_log_use(NULL);
    forget_neighbours();
    if (own_file.base)
        mapping_destroy(&own_file);
    free(node.neighbours);
    free(node.by_rank);
    free(directory);
    own_file = (struct mapping){0};
    directory = NULL;
    node = (struct node){0};
}

bool node_can_copy_from_processes(void)
{
    char byte;
    struct iovec to = {&byte, 1};
    struct iovec from = {pointer_from(node_control_address_of(next_on_machine.rank)), 1};
    return node.ranks_on_machine == 1 ||
           process_vm_readv(next_on_machine.handle.process, &to, 1, &from, 1, 0) == 1;
}

int node_leader_of(int rank)
{
    return directory[rank].leader;
}

uint64_t node_control_address_of(int rank)
{
    return directory[rank].control_address;
}

uint64_t node_table_address_of(int rank)
{
    return directory[rank].table_address;
}

void node_share_segment(const struct segment *segment)
{
    _Atomic(char *) *base = &node.own->segments[segment->index];
    if (*base)
        return;
    pthread_mutex_lock(&segment_lock);
    if (!*base) {
        node.own->control->segments[segment->index] = segment->mapping.handle;
        *base = segment->mapping.base;
    }
    pthread_mutex_unlock(&segment_lock);
}

dtl_status node_require_segment(struct neighbour *neighbour, unsigned segment, char **base)
{
    dtl_status status = DTL_OK;
    pthread_mutex_lock(&segment_lock);
    *base = neighbour->segments[segment];
    if (!*base)
        status = peer_file_map(&neighbour->control->segments[segment], base);
    if (status == DTL_OK)
        neighbour->segments[segment] = *base;
    pthread_mutex_unlock(&segment_lock);
    return status;
}

char *node_map_segment(struct neighbour *neighbour, unsigned segment)
{
    char *base = neighbour->segments[segment];
    if (base || neighbour->unmappable || node_require_segment(neighbour, segment, &base) == DTL_OK)
        return base;
    if (!atomic_exchange(&neighbour->unmappable, true))
        log_line(LOG_WARN, "rank %d will be reached through MPI, which is slower: %s",
                 neighbour->rank, error_cause());
    return NULL;
}

static void forget_pages(void *context, unsigned segment, size_t offset, size_t bytes)
{
    const struct neighbour *owner = context;
    char *base = owner->segments[segment];
    if (!base || owner == node.own)
        return;
    bytes = min_size(bytes, owner->control->segments[segment].bytes);
    /* Loses nothing of a shared mapping, and is what a cache that uses userfaultfd watches. */
    madvise(base + offset, bytes, MADV_DONTNEED);
    registration_caches_forget(base + offset, bytes);
}

void node_replay_punches(struct neighbour *neighbour)
{
    pthread_mutex_lock(&segment_lock);
    punch_log_replay(&neighbour->control->punches, &neighbour->punches_seen, SEGMENT_MAX,
                     forget_pages, neighbour);
    pthread_mutex_unlock(&segment_lock);
}

int dtl_shares_memory(int rank)
{
    return (unsigned)rank < node.rank_count && node.by_rank[rank];
}
