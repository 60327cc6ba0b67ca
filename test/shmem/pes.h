/* What the OpenSHMEM tests share: a ring of PEs, started on the MPI that the layout allows. */
#ifndef TEST_SHMEM_PES_H
#define TEST_SHMEM_PES_H

#include "test/shmem/types.h"
#include "test/support/check.h"

#include <shmem.h>

#include <stdbool.h>
#include <string.h>

static int me, pes, left, right;

static inline void start_ring(void)
{
    test_start();
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    left = (me + pes - 1) % pes;
    right = (me + 1) % pes;
}

static inline int finish_ring(void)
{
    shmem_finalize();
    return test_finish();
}

/*
 * Out of line, a check is no branch for the analyser to follow through every type's copy
 * of a test.
 */
#define EXPECT(condition) check_equal(__FILE__, __LINE__, #condition, !!(condition), 1)

#endif
