#include "allocator/pages/query.h"

#include "allocator/os/pagemap.h"
#include "allocator/pages/residency.h"
#include "util/error.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* The PAGEMAP_SCAN request of Linux 6.7, which older headers lack. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, runs, run_capacity, max_pages;
    uint64_t inverted, required, any_of, returned;
};

struct scan_run {
    uint64_t start, end, categories;
};

enum { SCAN_PRESENT = 1 << 3, SCAN_ZERO_PAGE = 1 << 5, SCAN_HUGE = 1 << 6 };

#define SCAN_PAGEMAP _IOWR('f', 16, struct scan_request)

static bool huge_bytes_by_scan(const struct span *range, size_t *huge_bytes)
{
    int pagemap = pagemap_open();
    if (pagemap < 0)
        return false;
    uintptr_t start = (uintptr_t)range->data;
    uintptr_t end = start + range->bytes;
    struct scan_run runs[64] = {{0}};
    struct scan_request request = {
        .size = sizeof request,
        .walk_end = round_down(start, small_page_size()),
        .end = round_up(end, small_page_size()),
        .runs = (uintptr_t)runs,
        .run_capacity = COUNT_OF(runs),
        .inverted = SCAN_ZERO_PAGE,
        .required = SCAN_PRESENT | SCAN_HUGE | SCAN_ZERO_PAGE,
        .returned = SCAN_HUGE,
    };
    *huge_bytes = 0;
    int count = 0;
    while (count >= 0 && request.walk_end < request.end) {
        request.start = request.walk_end;
        count = ioctl(pagemap, SCAN_PAGEMAP, &request);
        for (int i = 0; i < count; i++)
            *huge_bytes += min_size(runs[i].end, end) - max_size(runs[i].start, start);
    }
    pagemap_close(pagemap);
    return count >= 0;
}

static bool counts_huge_pages(const char *line)
{
    static const char *const keys[] = {"AnonHugePages:", "ShmemPmdMapped:", "FilePmdMapped:"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strncmp(line, keys[i], strlen(keys[i])) == 0)
            return true;
    return false;
}

static bool sum_smaps(const char *start, size_t bytes, size_t *huge_bytes)
{
    FILE *smaps = fopen("/proc/self/smaps", "re");
    if (!smaps)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    uintptr_t mapping = 0;
    *huge_bytes = 0;
    while (mapping < (uintptr_t)start + bytes && getline(&line, &capacity, smaps) > 0) {
        char *rest;
        uintptr_t address = strtoull(line, &rest, 16);
        if (*rest == '-')
            mapping = address;
        else if (mapping >= (uintptr_t)start && counts_huge_pages(line))
            *huge_bytes += strtoull(line + strcspn(line, " "), NULL, 10) * KIB;
    }
    free(line);
    fclose(smaps);
    return true;
}

/*
 * smaps has one figure for each mapping. Advice that means nothing to memory without a disk makes
 * the pages a mapping of their own for the moment, and splits none of them.
 */
static bool huge_bytes_of_pages(char *start, size_t bytes, size_t *huge_bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool done = madvise(start, bytes, MADV_RANDOM) == 0 && sum_smaps(start, bytes, huge_bytes);
    madvise(start, bytes, MADV_NORMAL);
    pthread_mutex_unlock(&lock);
    return done;
}

static bool huge_bytes_by_smaps(const struct span *range, size_t *huge_bytes)
{
    size_t page = range->page_size;
    char *at = range->data;
    *huge_bytes = 0;
    for (size_t left = range->bytes; left > 0;) {
        size_t offset = (uintptr_t)at % page;
        size_t part =
            offset || left < page ? min_size(left, page - offset) : round_down(left, page);
        size_t huge;
        if (!huge_bytes_of_pages(at - offset, round_up(part, page), &huge))
            return false;
        *huge_bytes += min_size(huge, part);
        at += part;
        left -= part;
    }
    return true;
}

static void add_resident(void *context, char *start, size_t bytes)
{
    (void)start;
    *(size_t *)context += bytes;
}

dtl_status pages_query_span(const struct span *range, dtl_page_info *info)
{
    dtl_page_info found = {.page_size = small_page_size()};
    dtl_status status = residency_visit(range, add_resident, &found.resident_bytes);
    if (status != DTL_OK)
        return status;

    if (range->pages == DTL_PAGES_HUGETLB)
        found.huge_bytes = found.resident_bytes;
    else if (range->pages == DTL_PAGES_THP && found.resident_bytes > 0 &&
             !huge_bytes_by_scan(range, &found.huge_bytes) &&
             !huge_bytes_by_smaps(range, &found.huge_bytes))
        return fail(DTL_ERR_SYSTEM, "cannot read /proc/self/smaps (%m); check that /proc is "
                                    "mounted and the limit on open files");
    if (found.huge_bytes > 0 || found.resident_bytes == 0)
        found.page_size = range->page_size;
    *info = found;
    return DTL_OK;
}
