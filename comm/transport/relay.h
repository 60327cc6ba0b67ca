/*
 * The relay: an origin asks, in a notice, and the owner does the access itself and replies. It
 * needs only two-sided MPI, and its atomics are the processor's, so it stands in wherever a window
 * or a mapping cannot be had. Each access is complete when it returns.
 */
#ifndef COMM_TRANSPORT_RELAY_H
#define COMM_TRANSPORT_RELAY_H

/* Serves a NOTICE_RELAY. `notice` is aligned for any type. */
void relay_serve(int origin, const void *notice);

#endif
