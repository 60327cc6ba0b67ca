/*
 * The relay: an origin asks, in a notice, and the owner does the access itself and replies. It
 * needs only two-sided MPI, and its atomics are the processor's, so it stands in wherever a window
 * or a mapping cannot be had. Each access is complete when it returns.
 */
#ifndef COMM_TRANSPORT_AM_AM_H
#define COMM_TRANSPORT_AM_AM_H

/* Serves a AM_ACCESS. `notice` is aligned for any type. */
void serve_access(int origin, const void *frame);

#endif
