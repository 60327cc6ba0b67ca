/*
 * Mellor-Crummey and Scott's queue lock: first come, first served, and each PE waits on its own
 * memory. A lock is one symmetric long, too small for DTL's own lock. One half is the tail of the
 * queue, on the lock's home PE; the other is each PE's place in the queue.
 */
#include "shmem/atomic.h"
#include "shmem/order.h"

_Static_assert(sizeof(long) >= 2 * sizeof(uint32_t), "a lock needs two 32-bit words");

/* A place holds these flags, and above them the ticket of the PE that is next. */
enum { CLAIMED = 1, GRANTED = 2, NEXT_SHIFT = 2 };

struct lock {
    const char *call;
    uint32_t *tail; /* the ticket of the last PE in the queue, or 0 */
    uint32_t *place;
    int home;
    uint32_t ticket; /* this PE's number plus one */
};

static struct lock open_lock(const char *call, long *word)
{
    const struct region *region = require_symmetric(call, word, sizeof *word);
    require_aligned(call, word, sizeof *word);
    /* The homes of an array of locks, or of locks allocated one by one, spread over the PEs. */
    size_t index = (size_t)((char *)word - region->base) / sizeof *word;
    int home = (int)((index + index / 8) % (size_t)job.pe_count);
    return (struct lock){call, (uint32_t *)word, (uint32_t *)word + 1, home, (uint32_t)job.pe + 1};
}

/* Always fetches, so that the update is complete on return. */
static uint32_t update(const struct lock *lock, dtl_op op, uint32_t *word, uint32_t operand, int pe)
{
    uint32_t old;
    atomic_update(lock->call, op, word, &operand, &old, sizeof old, pe);
    return old;
}

static bool replace(const struct lock *lock, uint32_t *word, uint32_t from, uint32_t to, int pe)
{
    uint32_t old;
    atomic_compare_swap(lock->call, word, &from, &to, &old, sizeof old, pe);
    return old == from;
}

static uint32_t read_place(const struct lock *lock)
{
    return __atomic_load_n(lock->place, __ATOMIC_ACQUIRE); /* pairs with a neighbour's update */
}

static int place_is_free(void *lock)
{
    return read_place(lock) == 0;
}

static int is_granted(void *lock)
{
    return (read_place(lock) & GRANTED) != 0;
}

static int next_is_known(void *lock)
{
    return read_place(lock) >> NEXT_SHIFT != 0;
}

/* A PE has one place, so its threads take turns. */
static bool claim_place(const struct lock *lock)
{
    return replace(lock, lock->place, 0, CLAIMED, job.pe);
}

static void leave_place(const struct lock *lock)
{
    update(lock, DTL_SWAP, lock->place, 0, job.pe);
}

ENTRY(void, shmem_set_lock, long *lock)
{
    struct lock queue = open_lock(CALL, lock);
    while (!claim_place(&queue))
        order_wait(CALL, place_is_free, &queue);
    uint32_t previous = update(&queue, DTL_SWAP, queue.tail, queue.ticket, queue.home);
    if (previous == 0)
        return;
    if (previous > (uint32_t)job.pe_count)
        die(CALL, "the lock at %p holds garbage; set it to 0 on every PE before its first use",
            (void *)lock);
    update(&queue, DTL_OR, queue.place, queue.ticket << NEXT_SHIFT, (int)previous - 1);
    order_wait(CALL, is_granted, &queue);
}

ENTRY(int, shmem_test_lock, long *lock)
{
    struct lock queue = open_lock(CALL, lock);
    if (claim_place(&queue)) {
        if (replace(&queue, queue.tail, 0, queue.ticket, queue.home))
            return 0;
        leave_place(&queue);
    }
    order_poll(CALL);
    return 1;
}

ENTRY(void, shmem_clear_lock, long *lock)
{
    struct lock queue = open_lock(CALL, lock);
    if (!(read_place(&queue) & CLAIMED))
        die(CALL, "this PE does not hold the lock at %p; set it first", (void *)lock);
    order_quiet(CALL);
    if (next_is_known(&queue) || !replace(&queue, queue.tail, queue.ticket, 0, queue.home)) {
        order_wait(CALL, next_is_known, &queue);
        update(&queue, DTL_OR, queue.place, GRANTED, (int)(read_place(&queue) >> NEXT_SHIFT) - 1);
    }
    leave_place(&queue);
}
