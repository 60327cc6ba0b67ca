#include "comm/node/node.h"

#include "allocator/segment/peer_mapping.h"
#include "comm/base/gptr.h"
#include "comm/job/world.h"
#include "util/assert.h"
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

/* The first section of a control block. */
struct segment_list {
    struct mapping_handle handles[SEGMENT_MAX];
    struct punch_log punches;
};

/* Of addresses: only what is used is touched. Processors fetch cache lines in pairs. */
#define FIXED_CONTROL_BYTES (256 * KIB)
enum { SECTION_ALIGNMENT = 2 * CACHE_LINE };

struct node_state node_state;

static MPI_Comm machine = MPI_COMM_NULL; /* these two last until node_connect */
static struct introduction *introductions;
static int ranks_on_machine;
static size_t reserved_bytes;

static struct mapping own_file;
static struct whereabouts *directory; /* by rank */
static struct introduction next_on_machine;
static pthread_mutex_t segment_lock = PTHREAD_MUTEX_INITIALIZER;

/* The table starts on a page of any size that Linux has, as a network's registration prefers. */
static size_t control_bytes(void)
{
    return round_up(FIXED_CONTROL_BYTES + (size_t)ranks_on_machine * CACHE_LINE, 64 * KIB);
}

size_t node_reserve(size_t bytes)
{
    size_t section = reserved_bytes;
    reserved_bytes += round_up(bytes, SECTION_ALIGNMENT);
    ASSERT(reserved_bytes <= control_bytes());
    return section;
}

static struct segment_list *segments_of(const struct neighbour *neighbour)
{
    return node_section(neighbour, 0);
}

static void meet(struct neighbour *neighbour, int rank, char *file, size_t file_bytes)
{
    neighbour->rank = rank;
    neighbour->control = file;
    neighbour->punches = &segments_of(neighbour)->punches;
    neighbour->file_bytes = file_bytes;
    neighbour->table_block = file + control_bytes();
    neighbour->rows = (void *)(neighbour->table_block + table_layout_for(world_size()).rows);
}

static void forget_neighbours(void)
{
    for (int i = 0; i < node_state.size; i++) {
        struct neighbour *neighbour = &node_state.neighbours[i];
        if (neighbour->rank == world_rank())
            continue;
        for (unsigned segment = 0; segment < SEGMENT_MAX; segment++)
            if (neighbour->segments[segment])
                peer_file_unmap(neighbour->segments[segment],
                                segments_of(neighbour)->handles[segment].bytes);
        peer_file_unmap(neighbour->control, neighbour->file_bytes);
    }
    node_state.size = 0;
}

static dtl_status map_neighbours(void)
{
    for (; node_state.size < ranks_on_machine; node_state.size++) {
        const struct introduction *other = &introductions[node_state.size];
        char *file = own_file.base;
        if (other->rank != world_rank()) {
            dtl_status status = peer_file_map(&other->handle, &file);
            if (status != DTL_OK)
                return status;
        }
        meet(&node_state.neighbours[node_state.size], other->rank, file, other->handle.bytes);
    }
    return DTL_OK;
}

static void introduce(void)
{
    struct introduction own = {own_file.handle, world_rank()};
    REQUIRE_MPI(MPI_Allgather, &own, sizeof own, MPI_BYTE, introductions, sizeof own, MPI_BYTE,
                machine);
    for (int i = 0; i < ranks_on_machine; i++)
        if (introductions[i].rank == world_rank())
            next_on_machine = introductions[(i + 1) % ranks_on_machine];
}

/* Collective over the machine: true if every rank there has mapped every other's file. */
static bool try_sharing(enum transport_policy policy)
{
    int first_failure = map_neighbours() == DTL_OK ? world_size() : world_rank();
    REQUIRE_MPI(MPI_Allreduce, MPI_IN_PLACE, &first_failure, 1, MPI_INT, MPI_MIN, machine);
    if (first_failure == world_rank() && policy == TRANSPORT_AUTO)
        log_line(LOG_WARN,
                 "the ranks of this machine cannot map each other's memory and will use MPI, "
                 "which is slower: %s",
                 error_cause());
    if (first_failure != world_size())
        forget_neighbours();
    return first_failure == world_size();
}

static dtl_status create_own_file(size_t slots, bool shared)
{
    if (slots > GPTR_OFFSET_LIMIT / sizeof(struct cache_slot))
        return fail(DTL_ERR_CONFIG, "DTL_TABLE_ENTRIES=%zu is more than memory can hold; lower it",
                    slots);
    dtl_status status = mapping_create(
        "dtl-table", control_bytes() + table_block_bytes(world_size(), slots), shared, &own_file);
    if (status == DTL_OK)
        table_format_block(own_file.base + control_bytes(), slots);
    return status;
}

static void exchange_whereabouts(void)
{
    for (int i = 0; i < node_state.size; i++)
        node_state.by_rank[node_state.neighbours[i].rank] = &node_state.neighbours[i];
    node_state.own = node_state.by_rank[world_rank()];
    node_state.rank_count = (unsigned)world_size();
    if (node_state.size > 1)
        punch_log_use(&segments_of(node_state.own)->punches);

    struct whereabouts own = {(uintptr_t)node_state.own->control,
                              (uintptr_t)node_state.own->table_block,
                              node_state.neighbours[0].rank};
    REQUIRE_MPI(MPI_Allgather, &own, sizeof own, MPI_BYTE, directory, sizeof own, MPI_BYTE,
                world_comm());
}

static dtl_status check_policy(enum transport_policy policy)
{
    if (policy != TRANSPORT_SHM || node_is_world())
        return DTL_OK;
    return fail(DTL_ERR_UNSUPPORTED,
                "DTL_TRANSPORT=shm needs every rank to map every other's memory, but %s; use "
                "DTL_TRANSPORT=auto",
                ranks_on_machine < world_size() ? "the job spans several machines"
                                                : "the system refuses that");
}

static bool may_share(enum transport_policy policy)
{
    return ranks_on_machine > 1 && policy != TRANSPORT_MPI;
}

dtl_status node_prepare(const struct comm_settings *settings)
{
    REQUIRE_MPI(MPI_Comm_split_type, world_comm(), MPI_COMM_TYPE_SHARED, world_rank(),
                MPI_INFO_NULL, &machine);
    REQUIRE_MPI(MPI_Comm_size, machine, &ranks_on_machine);
    node_reserve(sizeof(struct segment_list));

    introductions = calloc((size_t)ranks_on_machine, sizeof *introductions);
    node_state.neighbours = calloc((size_t)ranks_on_machine, sizeof *node_state.neighbours);
    node_state.by_rank = calloc((size_t)world_size(), sizeof(struct neighbour *));
    directory = calloc((size_t)world_size(), sizeof *directory);
    if (!introductions || !node_state.neighbours || !node_state.by_rank || !directory)
        return fail_malloc("the list of ranks");
    return create_own_file(settings->table_entries, may_share(settings->transport));
}

static void end_introductions(void)
{
    free(introductions);
    introductions = NULL;
    if (machine != MPI_COMM_NULL)
        (void)CALL_MPI(MPI_Comm_free, &machine);
    machine = MPI_COMM_NULL;
}

dtl_status node_connect(enum transport_policy policy)
{
    introduce();
    if (!may_share(policy) || !try_sharing(policy))
        meet(&node_state.neighbours[node_state.size++], world_rank(), own_file.base,
             own_file.bytes);
    exchange_whereabouts();
    end_introductions();
    return check_policy(policy);
}

void node_abandon(void)
{
    node_state.rank_count = 0;
}

int node_ranks_on_machine(void)
{
    return ranks_on_machine;
}

void node_stop(void)
{
    end_introductions();
    reserved_bytes = 0;
    punch_log_use(NULL);
    forget_neighbours();
    if (own_file.base)
        mapping_destroy(&own_file);
    free(node_state.neighbours);
    free(node_state.by_rank);
    free(directory);
    own_file = (struct mapping){0};
    directory = NULL;
    node_state = (struct node_state){0};
}

bool node_can_copy_from_processes(void)
{
    char byte;
    struct iovec to = {&byte, 1};
    struct iovec from = {pointer_from(node_section_address_of(next_on_machine.rank, 0)), 1};
    return ranks_on_machine == 1 ||
           process_vm_readv(next_on_machine.handle.process, &to, 1, &from, 1, 0) == 1;
}

int node_leader_of(int rank)
{
    return directory[rank].leader;
}

uint64_t node_section_address_of(int rank, size_t section)
{
    return directory[rank].control_address + section;
}

uint64_t node_table_address_of(int rank)
{
    return directory[rank].table_address;
}

void node_share_segment(const struct segment *segment)
{
    _Atomic(char *) *base = &node_state.own->segments[segment->index];
    if (*base)
        return;
    pthread_mutex_lock(&segment_lock);
    if (!*base) {
        segments_of(node_state.own)->handles[segment->index] = segment->mapping.handle;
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
        status = peer_file_map(&segments_of(neighbour)->handles[segment], base);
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
    ASSERT_LOCKED(&segment_lock);
    const struct neighbour *owner = context;
    char *base = owner->segments[segment];
    if (!base || owner == node_state.own)
        return;
    bytes = min_size(bytes, segments_of(owner)->handles[segment].bytes);
    /* Loses nothing of a shared mapping, and is what a cache that uses userfaultfd watches. */
    madvise(base + offset, bytes, MADV_DONTNEED);
    registration_caches_forget(base + offset, bytes);
}

void node_replay_punches(struct neighbour *neighbour)
{
    pthread_mutex_lock(&segment_lock);
    punch_log_replay(neighbour->punches, &neighbour->punches_seen, SEGMENT_MAX, forget_pages,
                     neighbour);
    pthread_mutex_unlock(&segment_lock);
}

int dtl_shares_memory(int rank)
{
    return node_neighbour(rank) != NULL;
}
