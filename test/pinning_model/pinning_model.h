/*
 * A model of an MPI that pins. A test named pinned_* gets an MPI_Win_create and an MPI_Win_attach
 * that fault their memory in, and keep account of it. `make test-rdma` has the real thing.
 */
#ifndef TEST_PINNING_MODEL_H
#define TEST_PINNING_MODEL_H

#include <stdbool.h>
#include <stddef.h>

enum pin_kind { PIN_CREATED = 1, PIN_ATTACHED = 2 };

/* Which kinds of window pin; both at first. Call before dtl_init. */
void model_pins(unsigned kinds);

/* The model pins nothing for real, so getrlimit shows no ulimit -l until this is called. */
void model_obeys_ulimit(void);

/* Registered now in windows of those kinds. */
size_t model_registered_bytes(unsigned kinds);

/* Whether a window of those kinds has this byte. */
bool model_has_registered(unsigned kinds, const void *address);

/* What registration itself had to fault in, and so left on small pages. */
size_t model_faulted_bytes(void);

/* Fails if a pinned page has been punched out under the network. */
void model_check_pages_kept(void);

#endif
