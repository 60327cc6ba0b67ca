/* The kinds of page, and which of them a DTL_HUGEPAGES policy comes to on this machine. */
#ifndef ALLOCATOR_BACKING_H
#define ALLOCATOR_BACKING_H

#include "allocator/thp.h"
#include "util/compiler.h"

#include <dtl/pages.h>

struct backing {
    dtl_pages pages; /* hugetlb, THP or small */
    size_t page_size;
};

/* Looks at the machine. Call it before the rest; allocator_start does. */
void backing_survey(void);

const struct thp_state *backing_thp(void);

/* The system's default huge page size. Never 0. */
size_t backing_default_page_size(void);

/* Gives `error` unless the machine has huge pages of that size. `name` is what the user set. */
MUST_CHECK dtl_status backing_check_page_size(size_t page_size, const char *name, dtl_status error);

/* Whether the administrator had set up a pool of this size at the time of the survey. */
bool backing_has_pool(size_t page_size);

/* Transparent huge pages; or small pages and a failure whose cause says why. */
MUST_CHECK dtl_status backing_transparent(bool shared, struct backing *backing);

struct backing backing_small(void);

struct backing_forecast {
    bool possible; /* false: allocations would fail */
    struct backing backing;
    char why[512];
};

/*
 * What `policy` would give an array of one huge page now. `page_size` may be 0 for the default.
 * `shared`: the node has other ranks. Needs topology_load.
 */
void backing_forecast(dtl_pages policy, size_t page_size, bool shared,
                      struct backing_forecast *forecast);

#endif
