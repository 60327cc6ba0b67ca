/* The specification's environment variables: SHMEM_NAME, or else the deprecated SMA_NAME. */
#ifndef SHMEM_ENVIRONMENT_H
#define SHMEM_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

bool environment_debug(void);

/* 0 if it is not set. Ends the job if it is not a size. */
size_t environment_symmetric_size(const char *call);

/* Prints what SHMEM_VERSION and SHMEM_INFO ask for. */
void environment_print(void);

#endif
