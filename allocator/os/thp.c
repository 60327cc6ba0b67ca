#include "allocator/os/thp.h"

#include "allocator/os/mapping.h"
#include "allocator/os/sysfs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1; glibc has it from 2.37 */
#endif

#define THP_DIRECTORY "/sys/kernel/mm/transparent_hugepage"

bool thp_collapse(void *page, size_t bytes)
{
    return madvise(page, bytes, MADV_COLLAPSE) == 0;
}

/* The file reads like "always [madvise] never". */
static void read_choice(const char *name, char *choice, size_t capacity)
{
    char text[128];
    if (!sysfs_text(text, sizeof text, THP_DIRECTORY "/%s", name))
        return;
    const char *bracket = strchr(text, '[');
    if (bracket)
        snprintf(choice, capacity, "%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1);
}

static bool is_on(const char *choice)
{
    return choice[0] && strcmp(choice, "never") != 0 && strcmp(choice, "deny") != 0;
}

/* A version number would not tell: distributions backport it, and sandboxes filter it. */
static bool collapse_works(size_t page_size)
{
    struct mapping trial;
    int file;
    if (shared_file_create("dtl-probe", 0, &file) != DTL_OK ||
        mapping_of_file(file, page_size, page_size, &trial) != DTL_OK)
        return thp_collapse(NULL, 0); /* succeeds if the kernel knows the advice */
    trial.base[0] = 1;
    bool works =
        thp_collapse(trial.base, page_size) || errno == EAGAIN || errno == ENOMEM || errno == EBUSY;
    mapping_destroy(&trial);
    return works;
}

void thp_inspect(struct thp_state *state)
{
    *state = (struct thp_state){.page_size = sysfs_number(0, THP_DIRECTORY "/hpage_pmd_size")};
    read_choice("enabled", state->enabled, sizeof state->enabled);
    read_choice("shmem_enabled", state->shmem_enabled, sizeof state->shmem_enabled);
    if (state->page_size == 0 || prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1)
        return;
    state->private_at_touch = is_on(state->enabled);
    state->shared_at_touch = is_on(state->shmem_enabled);
    state->can_collapse = collapse_works(state->page_size);
}
