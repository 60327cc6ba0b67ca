/* MPICH 4.0's launcher drops the output that it has not read when a rank aborts. */
#ifndef UTIL_OUTPUT_H
#define UTIL_OUTPUT_H

/*
 * If `descriptor` is a pipe, waits until it is empty, for half a second at most. A reader that has
 * once been slower than that is not waited for again. Keeps errno.
 */
void output_await_reader(int descriptor);

#endif
