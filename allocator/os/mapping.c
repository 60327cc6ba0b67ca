#include "allocator/os/mapping.h"

#include "allocator/segment/sigbus.h"
#include "util/error.h"
#include "util/size_text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* No address space is this large, and sums of a few such sizes cannot overflow. */
#define LARGEST_MAPPING ((size_t)1 << 60)

size_t small_page_size(void)
{
    return (size_t)getpagesize();
}

dtl_status shared_file_create(const char *name, size_t hugetlb_page_size, int *file)
{
    unsigned flags = MFD_CLOEXEC;
    if (hugetlb_page_size)
        flags |= MFD_HUGETLB | (unsigned)__builtin_ctzl(hugetlb_page_size) << MAP_HUGE_SHIFT;
    *file = memfd_create(name, flags);
    if (*file >= 0 && fchmod(*file, S_IRUSR | S_IWUSR) == 0)
        return DTL_OK;
    dtl_status status = fail(DTL_ERR_SYSTEM, "cannot create a file in memory (%m); check the limit "
                                             "on open files, and that memfd_create is allowed");
    if (*file >= 0)
        close(*file);
    return status;
}

static dtl_status fail_to_map(size_t bytes)
{
    dtl_status status = errno == ENOMEM ? DTL_ERR_NO_MEMORY : DTL_ERR_SYSTEM;
    return fail(status, "cannot map %s (%m); ask for less, or raise ulimit -v or vm.max_map_count",
                SIZE_TEXT(bytes));
}

static dtl_status map_aligned(int file, size_t bytes, size_t alignment, char **base)
{
    /* The spare page at each end is what keeps mappings from being adjacent. */
    size_t page = small_page_size();
    size_t room_bytes = bytes + alignment + page;
    int private = MAP_PRIVATE | MAP_ANONYMOUS;
    char *room = mmap(NULL, room_bytes, PROT_NONE, private | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return fail_to_map(bytes);
    size_t head = round_up((uintptr_t)room + page, alignment) - (uintptr_t)room;
    int flags = (file < 0 ? private : MAP_SHARED) | MAP_FIXED | MAP_NORESERVE;
    if (mmap(room + head, bytes, PROT_READ | PROT_WRITE, flags, file, 0) == MAP_FAILED) {
        dtl_status status = fail_to_map(bytes);
        munmap(room, room_bytes);
        return status;
    }
    *base = room + head;
    munmap(room, head);
    munmap(*base + bytes, room_bytes - head - bytes);

    /* Advice only: a kernel without transparent huge pages refuses both. */
    madvise(*base, bytes, alignment > page ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    /* A core dump would give memory to every hole of the file. */
    if (file >= 0)
        madvise(*base, bytes, MADV_DONTDUMP);
    return DTL_OK;
}

static dtl_status size_file(int file, size_t bytes, struct mapping_handle *handle)
{
    struct rlimit limit; /* past it, ftruncate ends the process with SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return fail(DTL_ERR_NO_MEMORY,
                    "%s of shared memory is past the file size limit of %s; raise ulimit -f",
                    SIZE_TEXT(bytes), SIZE_TEXT(limit.rlim_cur));
    struct stat facts;
    if (ftruncate(file, (off_t)bytes) != 0 || fstat(file, &facts) != 0)
        return fail(DTL_ERR_SYSTEM, "cannot size a file in memory to %s (%m); ask for less",
                    SIZE_TEXT(bytes));
    handle->device = facts.st_dev;
    handle->inode = facts.st_ino;
    return DTL_OK;
}

dtl_status mapping_of_file(int file, size_t bytes, size_t alignment, struct mapping *mapping)
{
    struct mapping made = {
        .bytes = bytes,
        .handle = {.process = getpid(), .descriptor = file, .bytes = bytes, .alignment = alignment},
    };
    dtl_status status = file < 0 ? DTL_OK : size_file(file, bytes, &made.handle);
    if (status == DTL_OK)
        status = map_aligned(file, bytes, alignment, &made.base);
    if (status == DTL_OK)
        *mapping = made;
    else if (file >= 0)
        close(file);
    return status;
}

dtl_status mapping_create(const char *name, size_t bytes, bool shared, struct mapping *mapping)
{
    if (bytes > LARGEST_MAPPING)
        return fail(DTL_ERR_NO_MEMORY, "%s is more than can be mapped; ask for less",
                    SIZE_TEXT(bytes));
    int file = -1;
    dtl_status status = shared ? shared_file_create(name, 0, &file) : DTL_OK;
    if (status != DTL_OK)
        return status;
    size_t page = small_page_size();
    return mapping_of_file(file, round_up(max_size(bytes, 1), page), page, mapping);
}

void mapping_destroy(struct mapping *mapping)
{
    if (!mapping->base)
        return;
    munmap(mapping->base, mapping->bytes);
    if (mapping->handle.descriptor >= 0)
        close(mapping->handle.descriptor);
    *mapping = (struct mapping){.handle.descriptor = -1};
}

static bool is_file_of_handle(int path_file, const struct mapping_handle *handle)
{
    struct stat facts;
    return fstat(path_file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_nlink == 0 &&
           facts.st_uid == geteuid() && facts.st_dev == handle->device &&
           facts.st_ino == handle->inode && (uint64_t)facts.st_size == handle->bytes;
}

static dtl_status fail_to_open(const struct mapping_handle *handle)
{
    return fail(DTL_ERR_SYSTEM,
                "cannot open the memory of process %d (%m); the ranks of a node must be dumpable "
                "processes of one user in one PID namespace",
                handle->process);
}

/*
 * In another PID namespace the number is some other process's, and merely opening its device or
 * pipe could have effects. O_PATH has none, and holds the file still while it is checked.
 */
static dtl_status open_peer_file(const struct mapping_handle *handle, int *file)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", handle->process, handle->descriptor);
    int path_file = open(path, O_PATH | O_CLOEXEC);
    if (path_file < 0)
        return fail_to_open(handle);
    dtl_status status;
    if (is_file_of_handle(path_file, handle)) {
        snprintf(path, sizeof path, "/proc/self/fd/%d", path_file);
        *file = open(path, O_RDWR | O_CLOEXEC);
        status = *file >= 0 ? DTL_OK : fail_to_open(handle);
    } else {
        status = fail(DTL_ERR_SYSTEM,
                      "%s is not the peer's memory; run the ranks of a node as one user in one "
                      "PID namespace",
                      path);
    }
    close(path_file);
    return status;
}

dtl_status peer_file_map(const struct mapping_handle *handle, char **base)
{
    if (handle->descriptor < 0)
        return fail(DTL_ERR_UNSUPPORTED, "the memory of process %d is private; reach it by MPI",
                    handle->process);
    int file = -1;
    dtl_status status = open_peer_file(handle, &file);
    if (status != DTL_OK)
        return status;
    status = map_aligned(file, handle->bytes, max_size(handle->alignment, small_page_size()), base);
    struct statfs system;
    if (status == DTL_OK && fstatfs(file, &system) == 0 && system.f_type == HUGETLBFS_MAGIC)
        sigbus_watch_peer(*base, handle->bytes, handle->alignment);
    close(file);
    return status;
}

void peer_file_unmap(char *base, size_t bytes)
{
    sigbus_forget_peer(base);
    munmap(base, bytes);
}
