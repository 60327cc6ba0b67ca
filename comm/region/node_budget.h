/*
 * The memory that the ranks of a node ask for together. The allocator checks one rank's requests,
 * and each of those can fit where their sum does not.
 */
#ifndef COMM_REGION_NODE_BUDGET_H
#define COMM_REGION_NODE_BUDGET_H

#include "util/compiler.h"

#include <dtl/status.h>

void node_budget_start(void);

/*
 * Call after an array has taken or returned pages of its own. Warns once if the node has
 * too many.
 */
void node_budget_note_held(void);

/* Call before a commit of the world team, with the untouched bytes that this rank brings to it. */
void node_budget_announce(size_t bytes);

/*
 * Call between two agreements of that commit. DTL_ERR_NO_MEMORY if the node cannot have
 * them all.
 */
MUST_CHECK dtl_status node_budget_check(void);

#endif
