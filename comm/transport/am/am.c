/*
 * The am transport: an origin asks in an active message, and the owner does the access itself and
 * replies. It needs only two-sided MPI, and its atomics are the processor's, so it stands in
 * wherever no other transport serves. Each access is complete when it returns.
 */
#include "comm/base/word.h"
#include "comm/progress/active_message.h"
#include "comm/progress/mpi_request.h"
#include "comm/transport/shm/shm.h"

#include <stdlib.h>

enum verb { PUT, GET, ATOMIC, COMPARE_SWAP, UPDATES };

/* The data of a put follows it, or a list of updates. */
struct access {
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

struct update_access {
    struct access access; /* its `bytes` are those of all the words */
    struct update updates[MOST_UPDATES];
};

_Static_assert(sizeof(struct update_access) <= AM_MAX_BYTES, "it travels as one frame");

#define LARGEST_PUT_BYTES (AM_MAX_BYTES - sizeof(struct access))
#define LARGEST_GET_BYTES GIB

/* Gives the old values, end to end. */
static const void *serve_updates(const struct update_access *access)
{
    static char
        old[MOST_UPDATES * sizeof(union word)]; /* active messages are served one at a time */
    dtl_type type = access->access.type;
    const struct update *update = access->updates;
    for (size_t done = 0; done < access->access.bytes; done += word_bytes(type), update++)
        word_update(pointer_from(update->address), type, access->access.op, &update->operand,
                    old + done);
    return old;
}

static void serve_access(int origin, const void *frame)
{
    const struct access *access = frame;
    void *memory = pointer_from(access->address);
    union word old = {.u64 = 0};
    const void *reply = &old;
    size_t reply_bytes = sizeof old;
    if (access->verb == GET) {
        reply = memory;
        reply_bytes = access->bytes;
    } else if (access->verb == PUT) {
        shm_copy(memory, access + 1, access->bytes);
    } else if (access->verb == UPDATES) {
        reply = serve_updates(frame);
        reply_bytes = access->bytes;
    } else if (access->verb == ATOMIC) {
        word_update(memory, access->type, access->op, &access->operand, &old);
    } else {
        word_compare_swap(memory, access->type, &access->expected, &access->operand, &old);
    }
    /* This cannot block for long: the origin posted its receive first, and is waiting on it. */
    REQUIRE_MPI(MPI_Send, reply, (int)reply_bytes, MPI_BYTE, origin, access->reply_tag, am_comm());
}

/* Sends `access`, with what follows it up to `access_bytes`, and waits for the reply. */
static dtl_status ask(int rank, struct access *access, size_t access_bytes, void *reply,
                      size_t reply_bytes)
{
    static atomic_uint accesses_sent;
    access->kind = AM_ACCESS;
    access->reply_tag = (int32_t)(accesses_sent++ % AM_LAST_REPLY_TAG + 1);
    counter_add(DTL_COUNT_MPI_OPERATIONS,
                access->verb == UPDATES ? access->bytes / word_bytes(access->type) : 1);
    counter_add(DTL_COUNT_MPI_BYTES, access->bytes);

    struct request sending;
    struct request receiving;
    MPI_Request *receive = mpi_request_begin(&receiving, rank);
    dtl_status status = CALL_MPI(MPI_Irecv, reply, (int)reply_bytes, MPI_BYTE, rank,
                                 access->reply_tag, am_comm(), receive);
    if (status != DTL_OK)
        return status;
    status = CALL_MPI(MPI_Isend, access, (int)access_bytes, MPI_BYTE, rank, AM_TAG, am_comm(),
                      mpi_request_begin(&sending, rank));
    if (status != DTL_OK)
        REQUIRE_MPI(MPI_Cancel, receive);
    else if (request_finish(&sending) != DTL_OK) /* a reply may or may not come */
        error_fatal("an access to rank %d was lost, so the job ends: %s", rank, error_cause());
    return first_error(status, request_finish(&receiving));
}

static dtl_status am_put(const struct target *to, const void *from, struct requests *requests)
{
    (void)requests;
    struct access *access = malloc(sizeof *access + min_size(to->bytes, LARGEST_PUT_BYTES));
    dtl_status status = access ? DTL_OK : fail_malloc("a put by messages");
    for (size_t offset = 0; offset < to->bytes && status == DTL_OK; offset += LARGEST_PUT_BYTES) {
        size_t bytes = min_size(to->bytes - offset, LARGEST_PUT_BYTES);
        *access = (struct access){.verb = PUT, .address = to->address + offset, .bytes = bytes};
        memcpy(access + 1, (const char *)from + offset, bytes);
        union word done;
        status = ask(to->rank, access, sizeof *access + bytes, &done, sizeof done);
    }
    free(access);
    return status;
}

static dtl_status am_get(void *to, const struct target *from, struct requests *requests)
{
    (void)requests;
    dtl_status status = DTL_OK;
    for (size_t offset = 0; offset < from->bytes && status == DTL_OK; offset += LARGEST_GET_BYTES) {
        size_t bytes = min_size(from->bytes - offset, LARGEST_GET_BYTES);
        struct access access = {.verb = GET, .address = from->address + offset, .bytes = bytes};
        status = ask(from->rank, &access, sizeof access, (char *)to + offset, bytes);
    }
    return status;
}

static dtl_status ask_for_update(const struct target *at, struct access access, void *old)
{
    access.address = at->address;
    access.bytes = at->bytes;
    union word seen = {.u64 = 0};
    dtl_status status = ask(at->rank, &access, sizeof access, &seen, sizeof seen);
    if (status == DTL_OK)
        word_write(old, access.type, seen);
    return status;
}

static dtl_status am_atomic(const struct target *at, dtl_type type, dtl_op op, const void *operand,
                            void *old)
{
    struct access access = {.verb = ATOMIC,
                            .type = (uint8_t)type,
                            .op = (uint8_t)op,
                            .operand = word_read(operand, type)};
    return ask_for_update(at, access, old);
}

static dtl_status am_compare_swap(const struct target *at, dtl_type type, const void *expected,
                                  const void *desired, void *old)
{
    struct access access = {.verb = COMPARE_SWAP,
                            .type = (uint8_t)type,
                            .operand = word_read(desired, type),
                            .expected = word_read(expected, type)};
    return ask_for_update(at, access, old);
}

/* The old values end at `old` + `done`, unless `old` is NULL. */
static dtl_status ask_for_updates(int rank, struct update_access *access, size_t count, char *old,
                                  size_t done)
{
    union word unwanted[MOST_UPDATES];
    size_t bytes = access->access.bytes = count * word_bytes(access->access.type);
    return ask(rank, &access->access, sizeof access->access + count * sizeof(struct update),
               old ? old + done - bytes : (char *)unwanted, bytes);
}

static dtl_status am_update(const struct target *target, struct extents extents, dtl_type type,
                            dtl_op op, const void *operands, void *old)
{
    struct update_access access;
    access.access = (struct access){.verb = UPDATES, .type = (uint8_t)type, .op = (uint8_t)op};
    dtl_status status = DTL_OK;
    size_t count = 0;
    size_t done = 0;
    for (size_t i = 0; i < extents.count; i++) {
        uint64_t address = target->address + extents.list[i].offset;
        uint64_t end = address + extents.list[i].bytes;
        for (; address < end && status == DTL_OK; address += word_bytes(type)) {
            access.updates[count++] =
                (struct update){address, word_read((const char *)operands + done, type)};
            done += word_bytes(type);
            if (count == MOST_UPDATES) {
                status = ask_for_updates(target->rank, &access, count, old, done);
                count = 0;
            }
        }
    }
    return count > 0 ? ask_for_updates(target->rank, &access, count, old, done) : status;
}

static dtl_status open_transport(const struct comm_settings *settings, struct capabilities *can)
{
    (void)settings;
    am_register(AM_ACCESS, serve_access);
    *can = (struct capabilities){.is_usable = true, .atomics = CPU_ATOMICS};
    return DTL_OK;
}

extern const struct transport am_transport;

/* An owner reaches any address of its own, so nothing is left to do for these three. */
static dtl_status register_alone(const struct memory *memory, struct registration *made)
{
    *made = (struct registration){
        .transport = &am_transport, .data = memory->data, .bytes = memory->bytes};
    return DTL_OK;
}

static bool connect_to(int rank, uintptr_t *endpoint)
{
    *endpoint = (uintptr_t)rank;
    return true;
}

static bool resolve(const struct place *place, enum purpose purpose, struct target *target)
{
    (void)place, (void)purpose, (void)target;
    return true;
}

const struct transport am_transport = {
    .name = "am",
    .open = open_transport,
    .register_alone = register_alone,
    .connect = connect_to,
    .resolve = resolve,
    .admit = mpi_call_check,
    .put = am_put,
    .get = am_get,
    .atomic = am_atomic,
    .compare_swap = am_compare_swap,
    .update = am_update,
    .progress = am_poll,
};
