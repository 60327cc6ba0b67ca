/*
 * The allocator hands out memory and knows nothing of MPI: its caller registers what it gets.
 * Everything here is thread-safe except start and stop, which may alternate any number of times.
 */
#ifndef ALLOCATOR_ALLOCATOR_H
#define ALLOCATOR_ALLOCATOR_H

#include "util/compiler.h"

#include <dtl/pages.h>

#include <stdbool.h>

struct allocator_settings {
    dtl_pages pages;         /* never DTL_PAGES_DEFAULT */
    size_t page_size;        /* of huge pages; 0 for the system's default */
    bool reserve;            /* reserve pool pages at allocation */
    dtl_placement placement; /* never DTL_PLACE_DEFAULT */
    size_t heap_bytes;       /* the heap's limit; 0 for none, unless heap_percent is set */
    double heap_percent;     /* or this share of the node's memory, split among its ranks */
    bool fixed_heap;         /* one segment, made at start, serves the heap and every array */
    size_t nic_page_limit;   /* 0 for none */
    int ranks_on_node;
    bool shared;  /* peers will map the segments; else they may be private memory */
    bool pinning; /* registering a segment of the heap pins all of it, so those are kept small */
};

/* On failure nothing is left to stop. */
MUST_CHECK dtl_status allocator_start(const struct allocator_settings *settings);

/* Releases every segment, with whatever still lives in it. Does nothing if not started. */
void allocator_stop(void);

/* The size of the huge pages that arrays get by default, whether or not any can be had. */
size_t allocator_huge_page_size(void);

bool allocator_is_started(void);

/* As given, but with the heap's limit in heap_bytes, SIZE_MAX for none. */
const struct allocator_settings *allocator_settings(void);

#endif
