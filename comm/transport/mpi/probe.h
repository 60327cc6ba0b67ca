/* What DTL learns of the network by trying it at start. Every rank has the same answers. */
#ifndef COMM_TRANSPORT_MPI_PROBE_H
#define COMM_TRANSPORT_MPI_PROBE_H

#include "util/compiler.h"

#include <dtl/atomic.h>

#include <stdbool.h>

/* The ways in which an operation can be given to MPI. */
enum atomic_form { ON_ONE_WORD, ON_MANY_WORDS, FETCHING_MANY_WORDS, ATOMIC_FORM_COUNT };

/* Collective; all get the same status. Waits must be able to serve peers. */
MUST_CHECK dtl_status probe_network(void);
void probe_forget(void);

/* Whether registering memory pins it. */
bool probe_found_pinning(void);

/* False if owners must apply every atomic themselves. */
bool probe_trusts_atomics(void);

bool probe_trusts_atomic(enum atomic_form form, dtl_type type, dtl_op op);

/* The answers in words, for people. */
struct probe_report {
    char pinning[96];
    char atomics[512];
};

void probe_describe(struct probe_report *report);

#endif
