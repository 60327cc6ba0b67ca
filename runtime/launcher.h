#ifndef RUNTIME_LAUNCHER_H
#define RUNTIME_LAUNCHER_H

/* How many processes the launcher says it started; 0 if there is none, or it does not say. */
long launcher_job_size(void);

/*
 * Under the launcher of another MPI library, each process runs as a job of one rank and nothing
 * fails. Warns if the launcher's variables show that.
 */
void launcher_warn_of_mismatch(void);

#endif
