/*
 * The memory behind dtl_array pointers. It is never given back, and a freed handle waits its turn
 * before it is reused, so that using one by mistake is an error rather than a stray access.
 */
#ifndef RUNTIME_ARRAY_HANDLE_H
#define RUNTIME_ARRAY_HANDLE_H

#include "runtime/array.h"

/* NULL if malloc fails. */
dtl_array *array_handle_take(void);

void array_handle_return(dtl_array *array);
void array_handles_return_all(void);

#endif
