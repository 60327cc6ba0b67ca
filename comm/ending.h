/* Keeps MPI_Finalize from hanging where the MPI library would. */
#ifndef COMM_ENDING_H
#define COMM_ENDING_H

/* Call once the node is known. What it finds lasts until MPI ends. */
void ending_note_job(void);

/*
 * Call at the start of MPI_Finalize. Over TCP, MPICH 4.0 with UCX asks each peer to acknowledge a
 * disconnect, then blocks in its launcher's barrier, where it answers nobody. A rank that is still
 * in its last collective acknowledges early, its own request comes too late, and the job hangs. A
 * pause lets every rank leave that collective first.
 */
void ending_before_mpi_ends(void);

#endif
