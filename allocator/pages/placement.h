/* NUMA policies for spans. A policy that the kernel refuses draws one warning, not an error. */
#ifndef ALLOCATOR_PAGES_PLACEMENT_H
#define ALLOCATOR_PAGES_PLACEMENT_H

#include "allocator/pages/span.h"

/* Touches nothing. `numa` is for DTL_PLACE_LOCAL. */
void placement_apply(const struct span *span, dtl_placement placement, unsigned numa);

/* Back to first touch. */
void placement_reset(const struct span *span);

/* Warns, once, if the launcher has bound the process so that first touch cannot spread pages. */
void placement_check_binding(void);

#endif
