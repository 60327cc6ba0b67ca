/*
 * Which MPI library this process has. With two, the loader gives every call to the first, and the
 * handles that were compiled for the other crash it. Nothing here starts MPI or passes it a handle.
 */
#ifndef RUNTIME_MPI_LIBRARY_H
#define RUNTIME_MPI_LIBRARY_H

#include "util/error.h"

struct mpi_library {
    char name[80];    /* with the version */
    const char *file; /* the program's own, if MPI is linked statically */
};

/* The library that DTL's calls reach. */
struct mpi_library mpi_library_in_use(void);

/* The compiler wrapper that DTL was built with. */
const char *mpi_library_wrapper(void);

/* DTL_ERR_MPI, naming both, if the process has another MPI than DTL's. */
MUST_CHECK dtl_status mpi_library_check(void);

#endif
