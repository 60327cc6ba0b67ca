/* What every public header needs: the standard types, and linkage for C and C++. */
#ifndef DTL_BASE_H
#define DTL_BASE_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define DTL_BEGIN_DECLS _Pragma("GCC visibility push(default)") extern "C" {
#define DTL_END_DECLS } _Pragma("GCC visibility pop")
#else
#define DTL_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define DTL_END_DECLS _Pragma("GCC visibility pop")
#endif
/* clang-format on */

/* A timeout that never ends. A timeout of 0 polls; a negative one or NaN is DTL_ERR_INVALID. */
#define DTL_FOREVER 1e300

#endif
