/* What tests of several ranks share: neighbours, exchanges, and memory with known contents. */
#ifndef TEST_SUPPORT_JOB_H
#define TEST_SUPPORT_JOB_H

#include "test/support/check.h"

#include <stdbool.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* On either side of the default DTL_ARRAY_THRESHOLD, and no multiple of a page. */
#define SMALL_ARRAY ((size_t)1000)
#define LARGE_ARRAY (2 * MIB + 1000)

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* The ranks form a ring. */
int next_rank(void);
int previous_rank(void);

int world_rank(void);
int world_size(void);
bool layout_is(const char *name);
bool mpi_is_open_mpi(void);

/*
 * These use MPI_COMM_WORLD. Unlike MPI's blocking calls they give the core away and serve DTL's
 * peers while they wait.
 */
void job_wait(MPI_Request *request);
void job_sync(void);
MPI_Comm job_duplicate(void);
long job_max(long value);
dtl_gptr gptr_from_next(dtl_gptr for_previous);

/* Byte `offset` of the pattern named `seed`. It does not repeat at any power of two. */
unsigned char pattern_byte(int seed, size_t offset);
void pattern_fill(void *data, size_t bytes, int seed);

#define CHECK_PATTERN(data, bytes, seed) check_pattern(__FILE__, __LINE__, data, bytes, seed)
/* The same of global memory, read with dtl_get. */
#define CHECK_REMOTE(at, bytes, seed) check_remote(__FILE__, __LINE__, at, bytes, seed)
void check_pattern(const char *file, int line, const void *data, size_t bytes, int seed);
void check_remote(const char *file, int line, dtl_gptr at, size_t bytes, int seed);

/* A local array that holds the pattern of this rank's number. */
dtl_array *patterned_local(size_t bytes);

/* Collective: the same, committed. */
dtl_array *patterned_array(size_t bytes);

/* Collective: a committed array of zeros. */
dtl_array *zeroed_array(size_t bytes);

dtl_array_info array_info(const dtl_array *array);

/* Collective: a new array can be committed, read, written and freed. */
void check_still_usable(void);

#endif
