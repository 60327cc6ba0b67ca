/* Equal regions on every rank, of each kind that takes its own way through the library. */
#ifndef TEST_SUPPORT_SPACE_H
#define TEST_SUPPORT_SPACE_H

#include "test/support/job.h"

enum space_kind {
    SPACE_ARRAY, /* with a window of its own */
    SPACE_HEAP,
    SPACE_REGISTERED,
    SPACE_IN_PARTS, /* registered; its second half lies before its first */
    SPACE_KINDS
};

enum { SPACE_MOST_RANKS = 4 };

struct space {
    enum space_kind kind;
    size_t bytes;
    unsigned char *memory;
    dtl_array *array;
    dtl_gptr starts[SPACE_MOST_RANKS];
};

/* Both are collective. `bytes` is a multiple of 16, and they start as zeros. */
struct space space_open(enum space_kind kind, size_t bytes);
void space_close(const struct space *space);

dtl_gptr space_at(const struct space *space, int rank, size_t offset);

/* The address of a byte of this rank's region. */
void *space_local(const struct space *space, size_t offset);

/* Collective: this rank's region equals `expected`, by plain loads between two barriers. */
#define CHECK_SPACE(space, expected) check_space(__FILE__, __LINE__, space, expected)
void check_space(const char *file, int line, const struct space *space, const void *expected);

/* calloc that cannot fail. */
void *zeroed_memory(size_t bytes);

#endif
