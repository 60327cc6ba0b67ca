/*
 * When the kernel has no page for a first touch it sends SIGBUS, and the user sees "Bus error".
 * For our memory this says what happened first. Other faults go to the handler that was there.
 */
#ifndef ALLOCATOR_SEGMENT_SIGBUS_H
#define ALLOCATOR_SEGMENT_SIGBUS_H

#include <stddef.h>

void sigbus_install(void);

/* Puts the earlier handler back, unless the program has since installed its own. */
void sigbus_remove(void);

/* Our own segments are always watched; these add a peer's. */
void sigbus_watch_peer(const char *base, size_t bytes, size_t page_size);
void sigbus_forget_peer(const char *base);

#endif
