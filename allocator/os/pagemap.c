#include "allocator/os/pagemap.h"

#include "allocator/os/mapping.h"
#include "util/assert.h"

#include <fcntl.h>
#include <unistd.h>

#define PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

int pagemap_open(void)
{
    return open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

void pagemap_close(int pagemap)
{
    if (pagemap >= 0)
        close(pagemap);
}

void pagemap_read(int pagemap, const char *start, size_t pages, bool unknown, bool *mapped)
{
    ASSERT(pages <= PAGE_BATCH);
    uint64_t entries[PAGE_BATCH];
    size_t bytes = pages * sizeof *entries;
    off_t offset = (off_t)((uintptr_t)start / small_page_size() * sizeof *entries);
    bool known = pagemap >= 0 && pread(pagemap, entries, bytes, offset) == (ssize_t)bytes;
    for (size_t page = 0; page < pages; page++)
        mapped[page] = known ? (entries[page] & PRESENT_OR_SWAPPED) != 0 : unknown;
}
