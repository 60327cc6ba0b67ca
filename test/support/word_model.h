/* What the atomic operations mean, in plain C, for tests to compare the library with. */
#ifndef TEST_SUPPORT_WORD_MODEL_H
#define TEST_SUPPORT_WORD_MODEL_H

#include <dtl.h>

#include <stdbool.h>

enum { TYPE_COUNT = DTL_DOUBLE + 1, OP_COUNT = DTL_LOAD + 1 };

size_t model_bytes(dtl_type type);
bool model_allows(dtl_type type, dtl_op op);

/* Random operands, of either sign, end to end. Sums of the floating-point ones get rounded. */
void model_operands(dtl_type type, void *operands, size_t count, uint64_t *seed);

/* As dtl_atomic, on plain memory. */
void model_atomic(void *word, dtl_type type, dtl_op op, const void *operand, void *old);

#endif
