#ifndef DTL_VERSION_H
#define DTL_VERSION_H

#include <dtl/base.h>

/* The version of these headers. */
#define DTL_VERSION_MAJOR 0
#define DTL_VERSION_MINOR 1
#define DTL_VERSION_PATCH 0

DTL_BEGIN_DECLS

/* The version of the library that is loaded, such as "0.1.0". Works before dtl_init. */
const char *dtl_version(void);

DTL_END_DECLS

#endif
