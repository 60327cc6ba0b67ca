#include <dtl.h>

int main(void)
{
    return dtl_init() != DTL_OK || dtl_finalize() != DTL_OK;
}
