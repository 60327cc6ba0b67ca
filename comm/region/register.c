#include "comm/region/register.h"

#include "allocator/heap/heap.h"
#include "comm/progress/progress.h"
#include "comm/region/iov.h"
#include "comm/region/locate.h"
#include "comm/region/region.h"
#include "comm/transport/mpi/attach.h"

#include <dtl/register.h>

#include "comm/transport/mpi/probe.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct registration {
    struct iov *parts;
    size_t capacity;
    void *shared_iov; /* a copy in the heap, if there is more than one */
    struct registration *previous, *next;
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct registration live = {.previous = &live, .next = &live};

/* A rank alone needs no window, and the relay reaches any address. */
static bool needs_attachments(void)
{
    return world.size > 1 && window_for_registrations();
}

static uint64_t total_bytes(const struct iov *parts)
{
    return parts->count == 0 ? 0 : parts->list[parts->count - 1].end;
}

static void destroy(struct registration *registration)
{
    for (size_t i = 0; needs_attachments() && i < registration->parts->count; i++)
        attachment_release(registration->parts->list[i].address);
    if (registration->shared_iov)
        heap_free(registration->shared_iov);
    pthread_mutex_lock(&list_lock);
    registration->previous->next = registration->next;
    registration->next->previous = registration->previous;
    pthread_mutex_unlock(&list_lock);
    free(registration->parts);
    free(registration);
}

static dtl_status create(struct registration **result)
{
    struct registration *registration = malloc(sizeof *registration);
    struct iov *parts = calloc(1, iov_bytes(1));
    if (!registration || !parts) {
        free(registration);
        free(parts);
        return fail_malloc("a registration");
    }
    pthread_mutex_lock(&list_lock);
    *registration = (struct registration){parts, 1, NULL, &live, live.next};
    live.next->previous = registration;
    live.next = registration;
    pthread_mutex_unlock(&list_lock);
    *result = registration;
    return DTL_OK;
}

static dtl_status make_room(struct registration *registration)
{
    if (registration->parts->count < registration->capacity)
        return DTL_OK;
    struct iov *larger = realloc(registration->parts, iov_bytes(registration->capacity * 2));
    if (!larger)
        return fail_malloc("a registration");
    registration->parts = larger;
    registration->capacity *= 2;
    return DTL_OK;
}

/* An access must stay inside one attachment, so a run becomes a part for each that it meets. */
static dtl_status add_run(struct registration *registration, struct run run)
{
    while (run.bytes > 0) {
        size_t covered = run.bytes;
        dtl_status status = make_room(registration);
        if (status == DTL_OK && needs_attachments())
            status = attachment_hold(run.address, run.bytes, &covered);
        if (status != DTL_OK)
            return status;
        struct iov *parts = registration->parts;
        parts->list[parts->count] = (struct part){run.address, total_bytes(parts) + covered};
        parts->count++;
        run = (struct run){run.address + covered, run.bytes - covered};
    }
    return DTL_OK;
}

/* Buffers that touch become one run, which spares attachments. */
static dtl_status add_buffers(struct registration *registration, const struct iovec *buffers,
                              size_t count)
{
    struct run run = {0, 0};
    for (size_t i = 0; i < count; i++) {
        uint64_t address = (uintptr_t)buffers[i].iov_base;
        if (buffers[i].iov_len > 0 && address != run.address + run.bytes) {
            dtl_status status = add_run(registration, run);
            if (status != DTL_OK)
                return status;
            run = (struct run){address, 0};
        }
        run.bytes += buffers[i].iov_len;
    }
    return add_run(registration, run);
}

/* A peer's access to unmapped memory would crash this rank, far from the mistake. */
static bool is_mapped(const struct iovec *buffer)
{
    size_t lead = window_lead(buffer->iov_base);
    return msync(pointer_from((uintptr_t)buffer->iov_base - lead), lead + buffer->iov_len,
                 MS_ASYNC) == 0 ||
           errno != ENOMEM;
}

static dtl_status check_buffers(const struct iovec *buffers, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const struct iovec *buffer = &buffers[i];
        if (buffer->iov_len >= GPTR_OFFSET_LIMIT - total)
            return fail(DTL_ERR_INVALID, "a region is at most 4 TiB; check the sizes");
        total += buffer->iov_len;
        if (buffer->iov_len > 0 && (!buffer->iov_base || !is_mapped(buffer)))
            return fail(DTL_ERR_INVALID,
                        "the %zu bytes at %p are not all memory of this process; check the address "
                        "and the size",
                        buffer->iov_len, buffer->iov_base);
    }
    return DTL_OK;
}

static dtl_status describe(struct registration *registration, uint32_t generation,
                           struct entry *entry)
{
    const struct iov *parts = registration->parts;
    unsigned flags = ENTRY_REGISTERED | (needs_attachments() ? ENTRY_DYNAMIC_WINDOW : 0) |
                     (needs_attachments() && probe_trusts_atomics() ? 0 : ENTRY_CPU_ATOMICS) |
                     (parts->count > 1 ? ENTRY_IN_PARTS : 0);
    *entry = (struct entry){.head = head_make(generation, 0, ENTRY_NO_SEGMENT, flags),
                            .bytes = total_bytes(parts),
                            .address = parts->list[0].address};
    if (parts->count <= 1)
        return DTL_OK;

    dtl_gptr list;
    dtl_status status = heap_alloc(iov_bytes(parts->count), 0, &registration->shared_iov);
    if (status == DTL_OK)
        status = region_of_heap(registration->shared_iov, &list);
    if (status != DTL_OK)
        return status;
    memcpy(registration->shared_iov, parts, iov_bytes(parts->count));
    entry->address = list.opaque[0];
    entry->segment_offset = list.opaque[1];
    return DTL_OK;
}

static dtl_status publish(struct registration *registration, dtl_gptr *at)
{
    uint32_t id;
    uint32_t generation = region_new_generation();
    struct entry entry;
    dtl_status status = describe(registration, generation, &entry);
    if (status == DTL_OK)
        status = region_take_id(FIRST_ODD_ID, &id);
    if (status != DTL_OK)
        return status;
    *region_local(id) = (struct local_region){
        .data = pointer_from(registration->parts->list[0].address), .registration = registration};
    status = table_publish(region_table(), id, &entry);
    if (status != DTL_OK) {
        region_return_id(id);
        return status;
    }
    if (world.size > 1)
        progress_is_needed();
    *at = gptr_make(world.rank, id, generation, 0);
    return DTL_OK;
}

static dtl_status register_buffers(const struct iovec *buffers, size_t count, dtl_gptr *at)
{
    struct registration *registration = NULL;
    dtl_status status = world_check_running();
    if (status == DTL_OK && (!at || (!buffers && count > 0)))
        status = fail_null(at ? "parts" : "at");
    if (status == DTL_OK)
        status = check_buffers(buffers, count);
    if (status == DTL_OK && needs_attachments())
        status = mpi_call_check("registering memory");
    if (status == DTL_OK)
        status = create(&registration);
    if (status != DTL_OK)
        return status;
    status = add_buffers(registration, buffers, count);
    if (status == DTL_OK)
        status = publish(registration, at);
    if (status != DTL_OK)
        destroy(registration);
    return status;
}

dtl_status dtl_register(void *data, size_t bytes, dtl_gptr *at)
{
    return report(__func__, register_buffers(&(struct iovec){data, bytes}, 1, at));
}

dtl_status dtl_registerv(const struct iovec *parts, size_t count, dtl_gptr *at)
{
    return report(__func__, register_buffers(parts, count, at));
}

static dtl_status deregister(dtl_gptr at)
{
    if (world.size > 0 && gptr_generation(at) != 0 && gptr_rank(at) != world.rank)
        return fail(DTL_ERR_INVALID, "the region is rank %d's; only its owner can deregister it",
                    gptr_rank(at));
    struct target unused;
    dtl_status status = locate(at, 0, FOR_DATA, &unused);
    if (status != DTL_OK)
        return status;
    struct registration *registration = region_local(gptr_id(at))->registration;
    if (!registration || gptr_offset(at) != 0)
        return fail(DTL_ERR_INVALID, "this is not a pointer that dtl_register or dtl_registerv "
                                     "gave; pass that one unchanged, or use dtl_free for an array");
    if (needs_attachments())
        status = mpi_call_check("deregistering memory");
    if (status == DTL_OK)
        status = region_withdraw(gptr_id(at));
    if (status == DTL_OK)
        destroy(registration);
    return status;
}

dtl_status dtl_deregister(dtl_gptr at)
{
    return report(__func__, deregister(at));
}

void registrations_stop(void)
{
    for (struct registration *next = live.next; next != &live;) {
        struct registration *registration = next;
        next = registration->next;
        destroy(registration);
    }
}
