/*
 * Keeps MPI_Finalize from hanging on MPICH before 4.2 with UCX over TCP.
 *
 * There a rank asks each peer that it has sent to for an acknowledgement, waits for those, and then
 * blocks in the launcher's barrier, where it answers nobody. So a peer that asks later waits for
 * ever. No request is too late if every rank has to ask every other, and none answers before it has
 * asked: each request then travels ahead of an answer that its receiver is waiting for.
 */
#ifndef COMM_JOB_ENDING_H
#define COMM_JOB_ENDING_H

/*
 * Collective; what it arranges lasts until MPI ends. Call it before anything can time out, since
 * all ranks must take part in the defence or none.
 */
void ending_prepare(void);

#endif
