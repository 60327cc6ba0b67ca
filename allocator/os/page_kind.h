/* The kinds of page, and which of them a DTL_HUGEPAGES policy comes to on this machine. */
#ifndef ALLOCATOR_OS_PAGE_KIND_H
#define ALLOCATOR_OS_PAGE_KIND_H

#include "allocator/os/thp.h"
#include "util/compiler.h"

#include <dtl/pages.h>

struct page_kind {
    dtl_pages pages; /* hugetlb, THP or small */
    size_t page_size;
};

/* Looks at the machine. Call it before the rest; allocator_start does. */
void page_kind_survey(void);

const struct thp_state *page_kind_thp(void);

/* The system's default huge page size. Never 0. */
size_t page_kind_default_page_size(void);

/* Gives `error` unless the machine has huge pages of that size. `name` is what the user set. */
MUST_CHECK dtl_status page_kind_check_page_size(size_t page_size, const char *name,
                                                dtl_status error);

/* Whether the administrator had set up a pool of this size at the time of the survey. */
bool page_kind_has_pool(size_t page_size);

/* Transparent huge pages; or small pages and a failure whose cause says why. */
MUST_CHECK dtl_status page_kind_transparent(bool shared, struct page_kind *kind);

struct page_kind page_kind_small(void);

struct page_kind_forecast {
    bool possible; /* false: allocations would fail */
    struct page_kind kind;
    char why[512];
};

/*
 * What `policy` would give an array of one huge page now. `page_size` may be 0 for the default.
 * `shared`: the node has other ranks. Needs topology_load.
 */
void page_kind_forecast(dtl_pages policy, size_t page_size, bool shared,
                        struct page_kind_forecast *forecast);

#endif
