#include "test/support/refusal.h"

void check_refused(const char *file, int line, dtl_gptr at, dtl_status status)
{
    const uint64_t operand = UINT64_MAX;
    uint64_t output = 7;
    dtl_request request = {0};
#define REFUSES(call, ...) check_status(file, line, #call, call(__VA_ARGS__), status, #call)
    REFUSES(dtl_get, &output, at, sizeof output);
    REFUSES(dtl_put, at, &operand, sizeof operand);
    REFUSES(dtl_get_start, &output, at, sizeof output, &request);
    REFUSES(dtl_put_start, at, &operand, sizeof operand, &request);
    REFUSES(dtl_atomic, at, DTL_UINT64, DTL_SWAP, &operand, &output);
    REFUSES(dtl_atomic, at, DTL_UINT64, DTL_XOR, &operand, NULL);
    REFUSES(dtl_compare_swap, at, DTL_UINT64, &operand, &operand, &output);
#undef REFUSES
    check_equal(file, line, "the output of a refused access", (long long)output, 7);
    check_equal(file, line, "the request of a refused access", request.opaque != NULL, 0);
}
