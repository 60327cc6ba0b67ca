/* What the kernel says this process holds. */
#ifndef TEST_SUPPORT_USAGE_H
#define TEST_SUPPORT_USAGE_H

#include <stddef.h>

struct usage {
    size_t memory_bytes; /* resident private memory, and all that DTL's files hold */
    size_t descriptors;
    size_t mappings;
    size_t threads;
};

struct usage usage_now(void);

/* Fails if memory has grown by more than `slack_bytes`, or anything else by more than a few. */
void check_usage_flat(struct usage before, size_t slack_bytes);

/* The descriptors and mappings of this process that name a file of DTL's. */
size_t dtl_files_in_use(void);

/* The sum of a field such as "Rss:", in bytes, over the mappings that overlap a range. */
size_t smaps_total(const void *data, size_t bytes, const char *field);

/* Ends the test as skipped unless the machine has `bytes` available. Every rank calls it. */
void skip_unless_memory(size_t bytes);

#endif
