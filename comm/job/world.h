/* The ranks that run DTL, and the settings of this layer. Constant between start and stop. */
#ifndef COMM_JOB_WORLD_H
#define COMM_JOB_WORLD_H

#include "comm/base/settings.h"
#include "comm/job/mpi_call.h"

/* A rank must fit beside a status in one vote of an agreement. */
enum { WORLD_RANK_BITS = 24 };

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
#define IS_MPICH_UP_TO_4_0 true
#else
#define IS_MPICH_UP_TO_4_0 false
#endif

struct world {
    MPI_Comm comm; /* private, returns errors; for start-up and for making others */
    int rank;
    int size;     /* 0 while DTL is not running */
    int job_size; /* of MPI_COMM_WORLD; without it, the launcher's count or INT_MAX */
    bool has_comm_world;
    struct comm_settings settings;
};

extern INTERNAL struct world world;

/* Collective. */
MUST_CHECK dtl_status world_start(MPI_Comm comm, const struct comm_settings *settings);
void world_stop(void);

/* Collective: a private duplicate that returns errors. */
MPI_Comm world_duplicate(void);

static inline dtl_status world_check_running(void)
{
    return likely(world.size > 0) ? DTL_OK : fail_not_running();
}

/* DTL is running and `rank` exists. */
MUST_CHECK dtl_status world_check_rank(int rank);

#endif
