#include "test/pinning_model/pinning_model.h"

#include "test/support/job.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct registered {
    enum pin_kind kind; /* 0 in a free slot */
    MPI_Win window;
    char *base;
    size_t bytes;
} ranges[256];

static unsigned pinning_kinds = PIN_CREATED | PIN_ATTACHED;
static size_t faulted_bytes;
static bool obeys_ulimit;

void model_pins(unsigned kinds)
{
    pinning_kinds = kinds;
}

void model_obeys_ulimit(void)
{
    obeys_ulimit = true;
}

/* A sanitizer calls this before it is ready. */
EXPORTED __attribute__((no_sanitize("address", "thread"))) int
getrlimit(__rlimit_resource_t resource, struct rlimit *rlimits)
{
    if (resource != RLIMIT_MEMLOCK || obeys_ulimit)
        return (int)syscall(SYS_getrlimit, resource, rlimits);
    *rlimits = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    return 0;
}

/* Gives the bytes of the pages that are absent, and faults those in if `faults`. */
static size_t find_absent(const struct registered *range, bool faults)
{
    size_t page = (size_t)getpagesize();
    size_t absent = 0;
    for (char *at = range->base - (uintptr_t)range->base % page; at < range->base + range->bytes;
         at += page) {
        unsigned char state;
        CHECK_EQUAL(mincore(at, page, &state), 0);
        if (state & 1)
            continue;
        absent += page;
        if (faults)
            atomic_fetch_or((volatile _Atomic char *)(at < range->base ? range->base : at), 0);
    }
    return absent;
}

static void add(enum pin_kind kind, MPI_Win window, void *base, MPI_Aint bytes)
{
    struct registered *range = ranges;
    while (range->kind)
        CHECK(++range < ranges + LENGTH(ranges));
    *range = (struct registered){kind, window, base, (size_t)bytes};
    if (kind & pinning_kinds)
        faulted_bytes += find_absent(range, true);
}

/* A NULL `base` stands for all of the window's ranges. */
static void drop(MPI_Win window, const void *base)
{
    model_check_pages_kept();
    for (size_t i = 0; i < LENGTH(ranges); i++)
        if (ranges[i].window == window && (!base || ranges[i].base == base))
            ranges[i].kind = 0;
}

EXPORTED int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                            MPI_Win *win)
{
    int result = PMPI_Win_create(base, size, disp_unit, info, comm, win);
    if (result == MPI_SUCCESS)
        add(PIN_CREATED, *win, base, size);
    return result;
}

EXPORTED int MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)
{
    add(PIN_ATTACHED, win, base, size);
    return PMPI_Win_attach(win, base, size);
}

EXPORTED int MPI_Win_detach(MPI_Win win, const void *base)
{
    drop(win, base);
    return PMPI_Win_detach(win, base);
}

EXPORTED int MPI_Win_free(MPI_Win *win)
{
    drop(*win, NULL);
    return PMPI_Win_free(win);
}

size_t model_registered_bytes(unsigned kinds)
{
    size_t bytes = 0;
    for (size_t i = 0; i < LENGTH(ranges); i++)
        bytes += ranges[i].kind & kinds ? ranges[i].bytes : 0;
    return bytes;
}

bool model_has_registered(unsigned kinds, const void *address)
{
    for (size_t i = 0; i < LENGTH(ranges); i++)
        if (ranges[i].kind & kinds &&
            (uintptr_t)address - (uintptr_t)ranges[i].base < ranges[i].bytes)
            return true;
    return false;
}

size_t model_faulted_bytes(void)
{
    return faulted_bytes;
}

void model_check_pages_kept(void)
{
    for (size_t i = 0; i < LENGTH(ranges); i++)
        if (ranges[i].kind & pinning_kinds)
            CHECK_EQUAL(find_absent(&ranges[i], false), 0);
}
