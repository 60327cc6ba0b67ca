/*
 * The adopted range may hold this library's own variables. So between copying it and switching
 * the mapping, nothing here stores to a global, and signal handlers are held off.
 */
#include "allocator/pages/adopt.h"

#include "allocator/pages/adopt_copy.h"
#include "allocator/pages/span_supply.h"
#include "allocator/segment/punch_log.h"
#include "allocator/settings.h"
#include "util/assert.h"
#include "util/error.h"
#include "util/log.h"
#include "util/size_text.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct adoption {
    struct span span;     /* as the caller sees it */
    struct span pages;    /* the whole pages of the segment that lie under it */
    char *copy_for_child; /* during a fork */
    struct adoption *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct adoption *adoptions;

static sigset_t block_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static dtl_status switch_to_file(const struct span *span)
{
    ASSERT_ALIGNED((uintptr_t)span->data | span->segment_offset | span->bytes, small_page_size());
    int file = segment_file(span->segment);
    sigset_t signals = block_signals();
    dtl_status status = adopt_copy_save(span->data, span->bytes, file, span->segment_offset);
    if (status == DTL_OK &&
        mmap(span->data, span->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
             (off_t)span->segment_offset) == MAP_FAILED)
        status = fail(DTL_ERR_SYSTEM,
                      "cannot map shared pages over %s at %p (%m); raise "
                      "vm.max_map_count",
                      SIZE_TEXT(span->bytes), (void *)span->data);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    if (status != DTL_OK)
        return status;
    registration_caches_forget(span->data, span->bytes);
    madvise(span->data, span->bytes,
            span->pages == DTL_PAGES_THP ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return DTL_OK;
}

static dtl_status check_range(const char *data, size_t bytes)
{
    size_t page = small_page_size();
    if (bytes == 0 || (uintptr_t)data % page || bytes % page || bytes > SIZE_MAX / 2)
        return fail(DTL_ERR_INVALID,
                    "%zu bytes at %p are not whole pages; make both multiples of %zu", bytes,
                    (const void *)data, page);
    if (segment_of(data) || segment_of(data + bytes - 1))
        return fail(DTL_ERR_INVALID, "%p is DTL's memory already; use it as it is",
                    (const void *)data);
    /* Spares a wild size the making of a segment. */
    if (msync((void *)data, bytes, MS_ASYNC) != 0 && errno == ENOMEM)
        return fail(DTL_ERR_INVALID, "some of the %zu bytes at %p are unmapped; check the range",
                    bytes, (const void *)data);
    return DTL_OK;
}

static dtl_status adopt(char *data, size_t bytes, struct adoption *adoption)
{
    ASSERT_LOCKED(&lock);
    /* A huge page can be mapped only where address and file offset agree modulo its size. */
    size_t lead = (uintptr_t)data % max_size(page_kind_thp()->page_size, small_page_size());
    struct span_request request = {
        .use = SPAN_FOR_ADOPTION,
        .bytes = lead + bytes,
        .pages = allocator_settings()->pages == DTL_PAGES_SMALL ? DTL_PAGES_SMALL : DTL_PAGES_THP,
        .page_size = page_kind_default_page_size(),
        .placement = DTL_PLACE_FIRST_TOUCH,
    };
    const struct span *pages = &adoption->pages;
    dtl_status status = span_obtain(request, &adoption->pages);
    if (status != DTL_OK)
        return status;
    if (pages->already_placed)
        memset(pages->data, 0, pages->bytes); /* zero pages are not copied */
    adoption->span = span_of_range(pages->segment, pages->data + lead, bytes);
    adoption->span.data = data;
    adoption->span.already_placed = true;
    status = switch_to_file(&adoption->span);
    if (status != DTL_OK)
        span_release(pages);
    return status;
}

dtl_status span_adopt(void *data, size_t bytes, struct span *span)
{
    dtl_status status = check_range(data, bytes);
    if (status != DTL_OK)
        return status;
    struct adoption *adoption = calloc(1, sizeof *adoption);
    if (!adoption)
        return fail_malloc("the record of adopted memory");
    pthread_mutex_lock(&lock);
    status = adopt(data, bytes, adoption);
    if (status == DTL_OK) {
        *span = adoption->span;
        adoption->next = adoptions;
        adoptions = adoption;
    }
    pthread_mutex_unlock(&lock);
    if (status != DTL_OK)
        free(adoption);
    return status;
}

/* Reads what the file has and skips its holes, which a load would fill. */
static bool read_data(int file, off_t start, off_t end, char *copy)
{
    for (off_t at = start; at < end;) {
        at = lseek(file, at, SEEK_DATA);
        if (at < 0)
            return errno == ENXIO;
        off_t hole = lseek(file, at, SEEK_HOLE);
        if (hole < 0)
            return false;
        while (at < hole && at < end) {
            ssize_t got =
                pread(file, copy + (at - start), (size_t)((hole < end ? hole : end) - at), at);
            if (got <= 0)
                return false;
            at += got;
        }
    }
    return true;
}

/* NULL on failure. */
static char *private_copy(const struct span *span)
{
    char *copy = mmap(NULL, span->bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    off_t start = (off_t)span->segment_offset;
    if (read_data(segment_file(span->segment), start, start + (off_t)span->bytes, copy))
        return copy;
    munmap(copy, span->bytes);
    return NULL;
}

/* False if the range had to stay on the file, copy-on-write, for want of a copy. */
static bool switch_to_copy(const struct span *span, char *copy)
{
    /* Not mremap: UCX 1.13 replaces it with one that fails on MREMAP_FIXED. */
    if (copy && syscall(SYS_mremap, copy, span->bytes, span->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                        span->data) != -1)
        return true;
    segment_map_privately(span->segment, span->segment_offset, span->bytes, span->data);
    if (copy)
        munmap(copy, span->bytes);
    return false;
}

static void undo(struct adoption **link)
{
    ASSERT_LOCKED(&lock);
    struct adoption *adoption = *link;
    *link = adoption->next;
    /* Loses nothing of a shared mapping, and tells MPI's registration cache that the pages go. */
    madvise(adoption->span.data, adoption->span.bytes, MADV_DONTNEED);
    registration_caches_forget(adoption->span.data, adoption->span.bytes);
    sigset_t signals = block_signals();
    bool copied = switch_to_copy(&adoption->span, private_copy(&adoption->span));
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    if (copied)
        span_release(&adoption->pages);
    else
        log_line(LOG_WARN,
                 "no memory to copy the %s adopted at %p, so its shared pages stay "
                 "allocated; the contents are intact",
                 SIZE_TEXT(adoption->span.bytes), (void *)adoption->span.data);
    free(adoption);
}

void adopt_undo(const void *data)
{
    pthread_mutex_lock(&lock);
    struct adoption **link = &adoptions;
    while (*link && (*link)->span.data != data)
        link = &(*link)->next;
    if (*link)
        undo(link);
    pthread_mutex_unlock(&lock);
}

void adopt_undo_all(void)
{
    pthread_mutex_lock(&lock);
    while (adoptions)
        undo(&adoptions);
    pthread_mutex_unlock(&lock);
}

bool adopt_locate(const void *data, size_t bytes, struct span *range)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const struct adoption *each = adoptions; each && !found; each = each->next) {
        size_t offset = (uintptr_t)data - (uintptr_t)each->span.data;
        found = offset < each->span.bytes && bytes <= each->span.bytes - offset;
        if (found) {
            /* As the segment maps it, where it ends on a page boundary. */
            const struct segment *segment = each->span.segment;
            *range = span_of_range(
                segment, segment->mapping.base + each->span.segment_offset + offset, bytes);
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

/* The list as it was at the fork: until the child has switched, `adoptions` may be the parent's. */
static _Thread_local struct adoption *forked_adoptions;

/* The copy is made before the fork, since the parent goes on storing as soon as it is over. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    forked_adoptions = adoptions;
    for (struct adoption *each = adoptions; each; each = each->next) {
        /* libibverbs may have taken the range from children, which need its jump tables at once. */
        madvise(each->span.data, each->span.bytes, MADV_DOFORK);
        each->copy_for_child = private_copy(&each->span);
    }
}

static void after_fork_in_parent(void)
{
    for (const struct adoption *each = adoptions; each; each = each->next)
        if (each->copy_for_child)
            munmap(each->copy_for_child, each->span.bytes);
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
    for (const struct adoption *each = forked_adoptions; each; each = each->next)
        switch_to_copy(&each->span, each->copy_for_child);
    adoptions = NULL;
    segments_detach();
    pthread_mutex_unlock(&lock);
}

/* Registered before other handlers, so that in the child none stores to shared variables first. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
