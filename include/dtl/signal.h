/*
 * Signals and waits. A producer puts data and then updates a word; the consumer waits on that word
 * in its own memory. Waits serve peers' accesses meanwhile and give the core away when they last.
 */
#ifndef DTL_SIGNAL_H
#define DTL_SIGNAL_H

#include <dtl/atomic.h>

DTL_BEGIN_DECLS

/*
 * A put, then DTL_SWAP or DTL_ADD of `value` on the DTL_UINT64 at `signal`. Whoever sees the signal
 * change sees the data. The signal arrives with no further call.
 */
dtl_status dtl_put_signal(dtl_gptr to, const void *from, size_t bytes, dtl_gptr signal, dtl_op op,
                          uint64_t value);

typedef enum dtl_comparison { DTL_EQ, DTL_NE, DTL_LT, DTL_LE, DTL_GT, DTL_GE } dtl_comparison;

/* Waits until `*word comparison *value` holds. `seen` may be NULL; it gets the value that did. */
dtl_status dtl_wait_until(const void *word, dtl_type type, dtl_comparison comparison,
                          const void *value, double timeout, void *seen);

/* Waits until holds(context) is not zero: for conditions on many words, or on an MPI request. */
dtl_status dtl_wait_for(int (*holds)(void *context), void *context, double timeout);

DTL_END_DECLS

#endif
