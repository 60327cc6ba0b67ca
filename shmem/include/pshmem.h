/* The profiling interface: every function of <shmem.h> under a second name that begins with "p". */
#ifndef DTL_PSHMEM_H
#define DTL_PSHMEM_H

#include <shmem.h>

#define DTL_SHMEM_NAME(name) p##name
#include <shmem/calls.h>
#undef DTL_SHMEM_NAME

#endif
