#include "allocator/segment/segment.h"

#include "allocator/os/hugetlb.h"
#include "allocator/segment/punch_log.h"
#include "util/assert.h"
#include "util/error.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct slot {
    struct segment segment;
    struct mapping tables;    /* holds the block map, the notes and the splits */
    pthread_rwlock_t punches; /* read-held during a punch, so that none straddles the pinning */
    atomic_bool pinned;
    _Atomic size_t kept_start, kept_end; /* enclose every free page that was not punched out */
};

static struct slot slots[SEGMENT_MAX];
static _Atomic unsigned slot_count;

const struct segment *segment_at(unsigned index)
{
    /* Pairs with the release in segment_create. */
    return index < atomic_load_explicit(&slot_count, memory_order_acquire) ? &slots[index].segment
                                                                           : NULL;
}

const struct segment *segment_of(const void *address)
{
    /* Pairs with the release in segment_create. The newest segments are the largest. */
    for (unsigned index = atomic_load_explicit(&slot_count, memory_order_acquire); index-- > 0;) {
        const struct mapping *mapping = &slots[index].segment.mapping;
        if ((uintptr_t)address - (uintptr_t)mapping->base < mapping->bytes)
            return &slots[index].segment;
    }
    return NULL;
}

static dtl_status map_pages(struct segment *segment, size_t bytes, bool in_file)
{
    const char *name = segment->is_heap ? "dtl-heap" : "dtl-arrays";
    int file = -1;
    dtl_status status = DTL_OK;
    if (segment->kind.pages == DTL_PAGES_HUGETLB)
        status = hugetlb_file_create(name, segment->kind.page_size, &file);
    else if (in_file)
        status = shared_file_create(name, 0, &file);
    if (status != DTL_OK)
        return status;
    return mapping_of_file(file, bytes, segment->kind.page_size, &segment->mapping);
}

static dtl_status map_tables(struct slot *slot)
{
    struct segment *segment = &slot->segment;
    size_t bytes = segment->mapping.bytes;
    size_t words = segment->is_heap ? bytes / BLOCK_MAP_GRAIN : 0;
    size_t notes = segment->kind.pages == DTL_PAGES_SMALL ? 0 : bytes / segment->kind.page_size;
    size_t notes_offset = words * sizeof *segment->block_map;
    size_t splits_offset = notes_offset + notes * sizeof *segment->notes;
    size_t splits = words ? words + 1 : 0;
    dtl_status status = mapping_create("dtl-notes", splits_offset + splits, false, &slot->tables);
    if (status != DTL_OK)
        return status;
    segment->block_map = words ? (void *)slot->tables.base : NULL;
    segment->notes = notes ? (void *)(slot->tables.base + notes_offset) : NULL;
    segment->splits = splits ? (void *)(slot->tables.base + splits_offset) : NULL;
    return DTL_OK;
}

dtl_status segment_create(size_t bytes, struct page_kind kind, bool is_heap, bool in_file,
                          const struct segment **segment)
{
    unsigned index = atomic_load(&slot_count);
    if (index == SEGMENT_MAX)
        return fail(DTL_ERR_NO_MEMORY,
                    "all %d segments are in use, since limits kept them small; raise ulimit -v "
                    "and ulimit -f",
                    SEGMENT_MAX);
    struct slot *slot = &slots[index];
    *slot = (struct slot){
        .segment = {.index = index, .is_heap = is_heap, .kind = kind},
        .punches = PTHREAD_RWLOCK_INITIALIZER,
        .kept_start = bytes,
    };
    dtl_status status = map_pages(&slot->segment, bytes, in_file);
    if (status == DTL_OK)
        status = map_tables(slot);
    if (status != DTL_OK) {
        mapping_destroy(&slot->segment.mapping);
        return status;
    }
    /* Pairs with the acquires in segment_at and segment_of. */
    atomic_store_explicit(&slot_count, index + 1, memory_order_release);
    *segment = &slot->segment;
    return DTL_OK;
}

void segments_destroy(void)
{
    for (unsigned index = atomic_exchange(&slot_count, 0); index-- > 0;) {
        mapping_destroy(&slots[index].segment.mapping);
        mapping_destroy(&slots[index].tables);
        pthread_rwlock_destroy(&slots[index].punches);
    }
}

void segment_pin(const struct segment *segment)
{
    struct slot *slot = &slots[segment->index];
    pthread_rwlock_wrlock(&slot->punches);
    slot->pinned = true;
    pthread_rwlock_unlock(&slot->punches);
}

static void note_kept(struct slot *slot, size_t start, size_t end)
{
    size_t seen = slot->kept_start;
    while (start < seen && !atomic_compare_exchange_weak(&slot->kept_start, &seen, start))
        continue;
    seen = slot->kept_end;
    while (end > seen && !atomic_compare_exchange_weak(&slot->kept_end, &seen, end))
        continue;
}

bool segment_is_pinned(const struct segment *segment)
{
    return slots[segment->index].pinned;
}

void segment_note_resident(const struct segment *segment, size_t bytes)
{
    note_kept(&slots[segment->index], 0, bytes);
}

static bool punch(const struct segment *segment, size_t offset, size_t bytes, bool reserved)
{
    ASSERT_ALIGNED(offset | bytes, segment->kind.page_size);
    ASSERT(offset + bytes <= segment->mapping.bytes);
    int file = segment_file(segment);
    if (reserved && file >= 0)
        hugetlb_unreserve(file, offset, bytes, segment->kind.page_size);
    /* MPI libraries watch madvise, but not fallocate, to keep their registration caches right. */
    int advice = file >= 0 ? MADV_REMOVE : MADV_DONTNEED;
    bool done = madvise(segment->mapping.base + offset, bytes, advice) == 0;
    registration_caches_forget(segment->mapping.base + offset, bytes);
    punch_log_append(segment->index, offset, bytes);
    return done;
}

void segment_unpin(const struct segment *segment)
{
    struct slot *slot = &slots[segment->index];
    pthread_rwlock_wrlock(&slot->punches);
    slot->pinned = false;
    /* Pinning made every page exist, so this ends their reservations too. */
    if (punch(segment, 0, segment->mapping.bytes, false)) {
        slot->kept_start = segment->mapping.bytes;
        slot->kept_end = 0;
    }
    pthread_rwlock_unlock(&slot->punches);
}

void segment_punch(const struct segment *segment, size_t offset, size_t bytes, bool reserved)
{
    struct slot *slot = &slots[segment->index];
    pthread_rwlock_rdlock(&slot->punches);
    if (slot->pinned || !punch(segment, offset, bytes, reserved))
        note_kept(slot, offset, offset + bytes);
    pthread_rwlock_unlock(&slot->punches);
}

bool segment_kept_pages(const struct segment *segment, size_t offset, size_t bytes)
{
    const struct slot *slot = &slots[segment->index];
    return offset < slot->kept_end && offset + bytes > slot->kept_start;
}

void segment_map_privately(const struct segment *segment, size_t offset, size_t bytes, void *at)
{
    /* Not mmap: MPI libraries hook it, and a forked child may find their locks held. */
    syscall(SYS_mmap, at, bytes, (long)(PROT_READ | PROT_WRITE),
            (long)(MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE), (long)segment_file(segment), offset);
}

void segments_detach(void)
{
    for (unsigned index = 0; index < slot_count; index++) {
        const struct segment *segment = &slots[index].segment;
        slots[index].pinned = true; /* the pages are the parent's, so the child punches none */
        if (segment_file(segment) >= 0)
            segment_map_privately(segment, 0, segment->mapping.bytes, segment->mapping.base);
    }
}
