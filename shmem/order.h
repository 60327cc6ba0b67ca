/* Completing this PE's operations, and waiting for other PEs'. */
#ifndef SHMEM_ORDER_H
#define SHMEM_ORDER_H

/* Completes every put, get and atomic that this PE has issued, and its stores. */
void order_quiet(const char *call);

/* Serves peers and yields the core until holds(context). Past DTL_TIMEOUT it ends the job. */
void order_wait(const char *call, int (*holds)(void *context), void *context);

/* For a test that found nothing: its caller is likely to be in a loop that waits. */
void order_poll(const char *call);

#endif
