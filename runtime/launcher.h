#ifndef RUNTIME_LAUNCHER_H
#define RUNTIME_LAUNCHER_H

/*
 * Under the launcher of another MPI library, each process runs as a job of one rank and nothing
 * fails. Warns if the launcher's variables show that.
 */
void launcher_warn_of_mismatch(void);

#endif
