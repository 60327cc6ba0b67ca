/* As the public calls on buffers, with their arguments checked, but they report nothing. */
#ifndef COMM_MESSAGE_BUFFER_H
#define COMM_MESSAGE_BUFFER_H

#include "comm/progress/wait.h"

MUST_CHECK dtl_status buffer_get(size_t bytes, struct waiter *waiter, void **data);
dtl_status buffer_return(void *data);

#endif
