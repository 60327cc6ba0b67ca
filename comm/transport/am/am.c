#include "comm/transport/am/am.h"

#include "comm/base/word.h"
#include "comm/progress/active_message.h"
#include "comm/transport/shm/shm.h"
#include "comm/transport/transport.h"

#include <stdlib.h>

enum verb { PUT, GET, ATOMIC, COMPARE_SWAP, UPDATES };

/* The data of a put follows it, or a list of updates. */
struct order {
    uint8_t kind; /* AM_ACCESS */
    uint8_t verb;
    uint8_t type;
    uint8_t op;
    int32_t reply_tag;
    uint64_t address;
    uint64_t bytes;
    union word operand;
    union word expected;
};

struct update {
    uint64_t address;
    union word operand;
};

enum { MOST_UPDATES = 1024 };

struct update_order {
    struct order order; /* its `bytes` are those of all the words */
    struct update updates[MOST_UPDATES];
};

_Static_assert(sizeof(struct update_order) <= AM_MAX_BYTES, "it travels as one notice");

#define LARGEST_PUT_BYTES (AM_MAX_BYTES - sizeof(struct order))
#define LARGEST_GET_BYTES GIB

/* Gives the old values, end to end. */
static const void *serve_updates(const struct update_order *order)
{
    static char old[MOST_UPDATES * sizeof(union word)]; /* notices are served one at a time */
    dtl_type type = order->order.type;
    const struct update *update = order->updates;
    for (size_t done = 0; done < order->order.bytes; done += word_bytes(type), update++)
        word_update(pointer_from(update->address), type, order->order.op, &update->operand,
                    old + done);
    return old;
}

void serve_access(int origin, const void *frame)
{
    const struct order *order = frame;
    void *memory = pointer_from(order->address);
    union word old = {.u64 = 0};
    const void *reply = &old;
    size_t reply_bytes = sizeof old;
    if (order->verb == GET) {
        reply = memory;
        reply_bytes = order->bytes;
    } else if (order->verb == PUT) {
        shm_copy(memory, order + 1, order->bytes);
    } else if (order->verb == UPDATES) {
        reply = serve_updates(frame);
        reply_bytes = order->bytes;
    } else if (order->verb == ATOMIC) {
        word_update(memory, order->type, order->op, &order->operand, &old);
    } else {
        word_compare_swap(memory, order->type, &order->expected, &order->operand, &old);
    }
    /* This cannot block for long: the origin posted its receive first, and is waiting on it. */
    REQUIRE_MPI(MPI_Send, reply, (int)reply_bytes, MPI_BYTE, origin, order->reply_tag, am_comm());
}

/* Sends `order`, with what follows it up to `order_bytes`, and waits for the reply. */
static dtl_status ask(int rank, struct order *order, size_t order_bytes, void *reply,
                      size_t reply_bytes)
{
    static atomic_uint orders_sent;
    order->kind = AM_ACCESS;
    order->reply_tag = (int32_t)(orders_sent++ % AM_LAST_REPLY_TAG + 1);
    counter_add(DTL_COUNT_MPI_OPERATIONS,
                order->verb == UPDATES ? order->bytes / word_bytes(order->type) : 1);
    counter_add(DTL_COUNT_MPI_BYTES, order->bytes);

    struct requests sending = {.count = 1, .ranks = {rank}, .requests = {MPI_REQUEST_NULL}};
    struct requests receiving = sending;
    dtl_status status = CALL_MPI(MPI_Irecv, reply, (int)reply_bytes, MPI_BYTE, rank,
                                 order->reply_tag, am_comm(), &receiving.requests[0]);
    if (status != DTL_OK)
        return status;
    status = CALL_MPI(MPI_Isend, order, (int)order_bytes, MPI_BYTE, rank, AM_TAG, am_comm(),
                      &sending.requests[0]);
    if (status != DTL_OK)
        REQUIRE_MPI(MPI_Cancel, &receiving.requests[0]);
    else if (requests_finish(&sending) != DTL_OK) /* a reply may or may not come */
        error_fatal("an access to rank %d was lost, so the job ends: %s", rank, error_cause());
    return first_error(status, requests_finish(&receiving));
}

static dtl_status am_put(const struct target *to, const void *from, struct requests *requests)
{
    (void)requests;
    struct order *order = malloc(sizeof *order + min_size(to->bytes, LARGEST_PUT_BYTES));
    dtl_status status = order ? DTL_OK : fail_malloc("a put by messages");
    for (size_t offset = 0; offset < to->bytes && status == DTL_OK; offset += LARGEST_PUT_BYTES) {
        size_t bytes = min_size(to->bytes - offset, LARGEST_PUT_BYTES);
        *order = (struct order){.verb = PUT, .address = to->displacement + offset, .bytes = bytes};
        memcpy(order + 1, (const char *)from + offset, bytes);
        union word done;
        status = ask(to->rank, order, sizeof *order + bytes, &done, sizeof done);
    }
    free(order);
    return status;
}

static dtl_status am_get(void *to, const struct target *from, struct requests *requests)
{
    (void)requests;
    dtl_status status = DTL_OK;
    for (size_t offset = 0; offset < from->bytes && status == DTL_OK; offset += LARGEST_GET_BYTES) {
        size_t bytes = min_size(from->bytes - offset, LARGEST_GET_BYTES);
        struct order order = {.verb = GET, .address = from->displacement + offset, .bytes = bytes};
        status = ask(from->rank, &order, sizeof order, (char *)to + offset, bytes);
    }
    return status;
}

static dtl_status ask_for_update(const struct target *at, struct order order, void *old)
{
    order.address = at->displacement;
    order.bytes = at->bytes;
    union word seen = {.u64 = 0};
    dtl_status status = ask(at->rank, &order, sizeof order, &seen, sizeof seen);
    if (status == DTL_OK)
        word_write(old, order.type, seen);
    return status;
}

static dtl_status am_atomic(const struct target *at, dtl_type type, dtl_op op, const void *operand,
                            void *old)
{
    struct order order = {.verb = ATOMIC,
                          .type = (uint8_t)type,
                          .op = (uint8_t)op,
                          .operand = word_read(operand, type)};
    return ask_for_update(at, order, old);
}

static dtl_status am_compare_swap(const struct target *at, dtl_type type, const void *expected,
                                  const void *desired, void *old)
{
    struct order order = {.verb = COMPARE_SWAP,
                          .type = (uint8_t)type,
                          .operand = word_read(desired, type),
                          .expected = word_read(expected, type)};
    return ask_for_update(at, order, old);
}

/* The old values end at `old` + `done`, unless `old` is NULL. */
static dtl_status ask_for_updates(int rank, struct update_order *order, size_t count, char *old,
                                  size_t done)
{
    union word unwanted[MOST_UPDATES];
    size_t bytes = order->order.bytes = count * word_bytes(order->order.type);
    return ask(rank, &order->order, sizeof order->order + count * sizeof(struct update),
               old ? old + done - bytes : (char *)unwanted, bytes);
}

static dtl_status am_update(const struct target *target, struct extents extents, dtl_type type,
                            dtl_op op, const void *operands, void *old)
{
    struct update_order order;
    order.order = (struct order){.verb = UPDATES, .type = (uint8_t)type, .op = (uint8_t)op};
    dtl_status status = DTL_OK;
    size_t count = 0;
    size_t done = 0;
    for (size_t i = 0; i < extents.count; i++) {
        uint64_t address = target->displacement + extents.list[i].offset;
        uint64_t end = address + extents.list[i].bytes;
        for (; address < end && status == DTL_OK; address += word_bytes(type)) {
            order.updates[count++] =
                (struct update){address, word_read((const char *)operands + done, type)};
            done += word_bytes(type);
            if (count == MOST_UPDATES) {
                status = ask_for_updates(target->rank, &order, count, old, done);
                count = 0;
            }
        }
    }
    return count > 0 ? ask_for_updates(target->rank, &order, count, old, done) : status;
}

const struct transport am_transport = {
    .put = am_put,
    .get = am_get,
    .atomic = am_atomic,
    .compare_swap = am_compare_swap,
    .update = am_update,
};
