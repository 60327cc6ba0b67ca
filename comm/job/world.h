/* The ranks that run DTL. Constant between start and stop. */
#ifndef COMM_JOB_WORLD_H
#define COMM_JOB_WORLD_H

#include "comm/job/mpi_call.h"

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
#define IS_MPICH_UP_TO_4_0 true
#else
#define IS_MPICH_UP_TO_4_0 false
#endif

/* A rank must fit beside a status in one vote of an agreement. */
enum { WORLD_RANK_BITS = 24 };

/* For the inline functions below only. */
extern INTERNAL int world_own_rank, world_rank_count;

/* Collective. */
MUST_CHECK dtl_status world_start(MPI_Comm comm);
void world_stop(void);

/* Turns every call away, and frees nothing. */
void world_abandon(void);

/* -1 while DTL is not running. */
static inline int world_rank(void)
{
    return world_own_rank;
}

/* 0 while DTL is not running. */
static inline int world_size(void)
{
    return world_rank_count;
}

static inline bool world_is_running(void)
{
    return world_rank_count > 0;
}

static inline dtl_status world_check_running(void)
{
    return likely(world_is_running()) ? DTL_OK : fail_not_running();
}

/* DTL is running and `rank` exists. */
MUST_CHECK dtl_status world_check_rank(int rank);

/* Private, and returns errors. For start-up; MPI_COMM_NULL before it. */
MPI_Comm world_comm(void);

/* Collective: a private duplicate that returns errors. */
MPI_Comm world_duplicate(void);

bool world_has_comm_world(void);

/* The size of MPI_COMM_WORLD; without that, the launcher's count or INT_MAX. */
int world_job_size(void);

#endif
