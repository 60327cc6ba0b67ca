#include <dtl/version.h>

#define TEXT(token) #token
#define TEXT_OF(macro) TEXT(macro)

const char *dtl_version(void)
{
    return TEXT_OF(DTL_VERSION_MAJOR) "." TEXT_OF(DTL_VERSION_MINOR) "." TEXT_OF(DTL_VERSION_PATCH);
}
