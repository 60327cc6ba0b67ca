/* How the registration table reaches other nodes in a real job. */
#ifndef COMM_LINK_H
#define COMM_LINK_H

#include "comm/table/table.h"

extern const struct table_link link_through_transports;

#endif
