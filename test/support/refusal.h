#ifndef TEST_SUPPORT_REFUSAL_H
#define TEST_SUPPORT_REFUSAL_H

#include "test/support/check.h"

/* Every kind of access to 8 bytes at `at` gives `status`, names itself and writes no output. */
#define CHECK_REFUSED(at, status) check_refused(__FILE__, __LINE__, at, status)
void check_refused(const char *file, int line, dtl_gptr at, dtl_status status);

#endif
