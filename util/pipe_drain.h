/* MPICH 4.0's launcher drops the output that it has not read when a rank aborts. */
#ifndef UTIL_PIPE_DRAIN_H
#define UTIL_PIPE_DRAIN_H

/*
 * If `descriptor` is a pipe, waits until it is empty, for half a second at most. A reader that has
 * once been slower than that is not waited for again. Keeps errno.
 */
void pipe_drain(int descriptor);

#endif
