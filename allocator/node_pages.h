/* The heap's pages on each NUMA node: spans for the largest blocks, pieces for the rest. */
#ifndef ALLOCATOR_NODE_PAGES_H
#define ALLOCATOR_NODE_PAGES_H

#include "allocator/span.h"

MUST_CHECK dtl_status node_span_take(unsigned node, size_t bytes, size_t alignment,
                                     struct span *span);
void node_span_give(const struct segment *segment, char *data, size_t bytes);

/* Multiples of BLOCK_MAP_GRAIN. */
MUST_CHECK dtl_status node_piece_take(unsigned node, size_t bytes, size_t alignment, char **data);
void node_piece_give(unsigned node, char *data, size_t bytes);

/* Releases every page of which no piece is taken, for any node to use. */
void node_pages_trim(void);

/* For when the segments go. */
void node_pages_forget(void);

#endif
