#include "allocator/pages/adopt_copy.h"

#include "allocator/os/mapping.h"
#include "allocator/os/pagemap.h"
#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A line of /proc/self/maps. */
struct area {
    uintptr_t start, end;
    bool adoptable;
    bool from_file;
};

static struct area parse_area(char *line)
{
    struct area area;
    char *at;
    area.start = strtoull(line, &at, 16);
    area.end = strtoull(at + 1, &at, 16);
    uintptr_t this_stack = (uintptr_t)__builtin_frame_address(0);
    area.adoptable = at[1] == 'r' && at[2] == 'w' && at[4] == 'p' && !strstr(at, " [stack]") &&
                     (this_stack < area.start || this_stack >= area.end);
    area.from_file = strchr(at, '/') != NULL;
    return area;
}

/* Past *file_bytes the range is anonymous memory, in which an untouched page is zero. */
static dtl_status survey(const char *data, size_t bytes, size_t *file_bytes)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return fail(DTL_ERR_SYSTEM, "cannot read /proc/self/maps (%m); check that /proc is "
                                    "mounted and the limit on open files");
    char *line = NULL;
    size_t capacity = 0;
    size_t checked = 0;
    *file_bytes = 0;
    while (checked < bytes && getline(&line, &capacity, maps) > 0) {
        struct area area = parse_area(line);
        if (area.end <= (uintptr_t)data + checked)
            continue;
        if (area.start > (uintptr_t)data + checked || !area.adoptable)
            break;
        checked = area.end - (uintptr_t)data;
        if (area.from_file)
            *file_bytes = checked;
    }
    free(line);
    fclose(maps);
    if (checked >= bytes)
        return DTL_OK;
    return fail(DTL_ERR_INVALID,
                "the memory at %p is unmapped, read-only, shared or a stack; adopt private, "
                "writable memory such as global variables, and only once",
                (const void *)(data + checked));
}

/* Whole pages include the gaps that sanitizers put between variables. */
__attribute__((no_sanitize("address", "thread"))) static bool is_zero(const char *page,
                                                                      size_t bytes)
{
    for (size_t i = 0; i < bytes; i += CACHE_LINE) {
        unsigned char any = 0;
        for (size_t j = 0; j < CACHE_LINE; j++)
            any |= (unsigned char)page[i + j];
        if (any)
            return false;
    }
    return true;
}

dtl_status adopt_copy_save(const char *data, size_t bytes, int file, size_t offset)
{
    size_t file_bytes = 0;
    dtl_status status = survey(data, bytes, &file_bytes);
    if (status != DTL_OK)
        return status;
    size_t page = small_page_size();
    int pagemap = pagemap_open();
    bool mapped[PAGE_BATCH];
    for (size_t at = 0; at < bytes && status == DTL_OK; at += page) {
        size_t entry = at / page % PAGE_BATCH;
        if (entry == 0)
            pagemap_read(pagemap, data + at, min_size(PAGE_BATCH, (bytes - at) / page), true,
                         mapped);
        bool untouched = at >= file_bytes && !mapped[entry];
        if (untouched || is_zero(data + at, page))
            continue;
        /* Not pwrite, which sanitizers intercept: see is_zero. */
        if (syscall(SYS_pwrite64, file, data + at, page, offset + at) != (long)page)
            status = fail(DTL_ERR_NO_MEMORY, "cannot copy the memory to shared pages (%m); free "
                                             "some or raise the job's memory limit");
    }
    pagemap_close(pagemap);
    return status;
}
