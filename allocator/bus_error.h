/*
 * When the kernel has no page for a first touch it sends SIGBUS, and the user sees "Bus error".
 * For our memory this says what happened first. Other faults go to the handler that was there.
 */
#ifndef ALLOCATOR_BUS_ERROR_H
#define ALLOCATOR_BUS_ERROR_H

#include <stddef.h>

void bus_error_install(void);

/* Puts the earlier handler back, unless the program has since installed its own. */
void bus_error_remove(void);

/* Our own segments are always watched; these add a peer's. */
void bus_error_watch_peer(const char *base, size_t bytes, size_t page_size);
void bus_error_forget_peer(const char *base);

#endif
