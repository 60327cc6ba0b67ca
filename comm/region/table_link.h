/* How the registration table reaches other nodes in a real job. */
#ifndef COMM_REGION_TABLE_LINK_H
#define COMM_REGION_TABLE_LINK_H

#include "comm/table/table.h"

extern const struct table_link table_link_through_transports;

#endif
