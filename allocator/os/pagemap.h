/* This process's page tables, as /proc/self/pagemap shows them. Looking causes no fault. */
#ifndef ALLOCATOR_OS_PAGEMAP_H
#define ALLOCATOR_OS_PAGEMAP_H

#include <stdbool.h>
#include <stddef.h>

/* The most small pages that one call looks at. */
enum { PAGE_BATCH = 512 };

/* Negative if it cannot be opened. The other calls take that too. */
int pagemap_open(void);
void pagemap_close(int pagemap);

/* Stores whether each small page is mapped or swapped out; `unknown` if the kernel will not say. */
void pagemap_read(int pagemap, const char *start, size_t pages, bool unknown, bool *mapped);

#endif
