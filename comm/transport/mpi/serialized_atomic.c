#include "comm/transport/mpi/serialized_atomic.h"

#include "comm/base/word.h"
#include "comm/node/node.h"
#include "comm/transport/mpi/atomic.h"
#include "comm/transport/mpi/datatype.h"
#include "comm/transport/mpi/findings.h"
#include "comm/transport/mpi/flush.h"
#include "comm/transport/mpi/window_pool.h"

struct turns {
    uint32_t next;
    uint32_t serving;
};

static size_t turns_section;

dtl_status serialized_atomics_start(void)
{
    turns_section = node_reserve(sizeof(struct turns));
    return window_attach(window_for_segments(), node_section(node_own(), turns_section),
                         sizeof(struct turns));
}

static bool needs_turn(dtl_type type, dtl_op op)
{
    return word_bytes(type) == 8 && op != DTL_LOAD;
}

/* A rank that fails to take or pass on its turn would leave the others waiting for ever. */
static uint32_t add_to_counter(int rank, size_t offset, uint32_t amount)
{
    struct target counter = {.rank = rank,
                             .bytes = sizeof amount,
                             .endpoint = (uintptr_t)rank,
                             .key = window_for_segments(),
                             .address = node_section_address_of(rank, turns_section) + offset};
    uint32_t old = 0;
    mpi_call_require(mpi_atomic(&counter, DTL_UINT32, DTL_ADD, &amount, &old));
    return old;
}

static dtl_status take_turn(int rank)
{
    dtl_status status = mpi_call_check("an atomic on this region");
    if (status != DTL_OK)
        return status;
    uint32_t ticket = add_to_counter(rank, offsetof(struct turns, next), 1);
    struct waiter waiter = wait_uninterruptibly("another rank's atomic through MPI");
    while (add_to_counter(rank, offsetof(struct turns, serving), 0) != ticket)
        wait_step(&waiter);
    return DTL_OK;
}

/* `status` is that of the work done in the turn. */
static dtl_status end_turn(const struct target *at, dtl_status status)
{
    INSIST(flush_window_of(at), "an atomic would outlast its turn");
    add_to_counter(at->rank, offsetof(struct turns, serving), 1);
    return status;
}

/* The caller has the turn. Applies `op` if the word is as `expected`, or that is NULL. */
static dtl_status load_then_store(const struct target *at, dtl_type type, dtl_op op,
                                  const void *expected, const void *operand, void *old)
{
    union word seen = {.u64 = 0};
    union word ignored;
    dtl_status status = mpi_atomic(at, type, DTL_LOAD, operand, &seen);
    union word next = word_combine(type, op, seen, word_read(operand, type));
    if (status == DTL_OK && (!expected || word_read(expected, type).u64 == seen.u64))
        status = mpi_atomic(at, type, DTL_SWAP, &next, &ignored);
    if (status == DTL_OK)
        word_write(old, type, seen);
    return status;
}

static dtl_status atomic_in_turn(const struct target *at, dtl_type type, dtl_op op,
                                 const void *operand, void *old)
{
    if (!needs_turn(type, op))
        return mpi_atomic(at, type, op, operand, old);
    dtl_status status = take_turn(at->rank);
    if (status != DTL_OK)
        return status;
    return end_turn(at, found_right(ON_ONE_WORD, type, op)
                            ? mpi_atomic(at, type, op, operand, old)
                            : load_then_store(at, type, op, NULL, operand, old));
}

static dtl_status compare_swap_in_turn(const struct target *at, dtl_type type, const void *expected,
                                       const void *desired, void *old)
{
    if (!needs_turn(type, DTL_SWAP))
        return mpi_compare_swap(at, type, expected, desired, old);
    dtl_status status = take_turn(at->rank);
    if (status != DTL_OK)
        return status;
    return end_turn(at, load_then_store(at, type, DTL_SWAP, expected, desired, old));
}

static dtl_status update_in_turn(const struct target *target, struct extents extents, dtl_type type,
                                 dtl_op op, const void *operands, void *old)
{
    if (!needs_turn(type, op) || mpi_updates_singly(target, type, op, old)) /* each in its turn */
        return mpi_update(target, extents, type, op, operands, old);
    dtl_status status = take_turn(target->rank);
    if (status != DTL_OK)
        return status;
    return end_turn(target, mpi_update(target, extents, type, op, operands, old));
}

const struct transport serialized_atomic_transport = {
    .admit = mpi_call_check,
    .atomic = atomic_in_turn,
    .compare_swap = compare_swap_in_turn,
    .update = update_in_turn,
};
