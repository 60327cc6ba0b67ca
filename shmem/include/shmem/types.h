/*
 * The specification's tables of types. Each list applies X(TYPENAME, TYPE, a) to its rows and
 * hands `a` through. A _DISTINCT list leaves out the types that are other names for one in it, as
 * _Generic requires. Include <shmem.h>, not this file.
 */
#ifndef DTL_SHMEM_TYPES_H
#define DTL_SHMEM_TYPES_H

/* clang-format off */
#define DTL_SHMEM_SIGNED(X, a) X(int, int, a) X(long, long, a) X(longlong, long long, a)
#define DTL_SHMEM_UNSIGNED(X, a) \
    X(uint, unsigned int, a) X(ulong, unsigned long, a) X(ulonglong, unsigned long long, a)
#define DTL_SHMEM_SMALL_UNSIGNED(X, a) X(uchar, unsigned char, a) X(ushort, unsigned short, a)
#define DTL_SHMEM_SMALL_SIGNED(X, a) X(char, char, a) X(schar, signed char, a) X(short, short, a)
#define DTL_SHMEM_EXACT(X, a) \
    X(int32, int32_t, a) X(int64, int64_t, a) X(uint32, uint32_t, a) X(uint64, uint64_t, a)
#define DTL_SHMEM_SMALL_EXACT(X, a) \
    X(int8, int8_t, a) X(int16, int16_t, a) X(uint8, uint8_t, a) X(uint16, uint16_t, a)
#define DTL_SHMEM_FLOATS(X, a) X(float, float, a) X(double, double, a)
#define DTL_SHMEM_REALS(X, a) DTL_SHMEM_FLOATS(X, a) X(longdouble, long double, a)
#define DTL_SHMEM_COMPLEX(X, a) X(complexf, float _Complex, a) X(complexd, double _Complex, a)

/* Standard, extended and bitwise atomics. */
#define DTL_SHMEM_AMO_DISTINCT(X, a) DTL_SHMEM_SIGNED(X, a) DTL_SHMEM_UNSIGNED(X, a)
#define DTL_SHMEM_AMO(X, a) \
    DTL_SHMEM_AMO_DISTINCT(X, a) DTL_SHMEM_EXACT(X, a) X(size, size_t, a) X(ptrdiff, ptrdiff_t, a)
#define DTL_SHMEM_EXTENDED_AMO_DISTINCT(X, a) DTL_SHMEM_AMO_DISTINCT(X, a) DTL_SHMEM_FLOATS(X, a)
#define DTL_SHMEM_EXTENDED_AMO(X, a) DTL_SHMEM_AMO(X, a) DTL_SHMEM_FLOATS(X, a)
#define DTL_SHMEM_BITWISE_AMO_DISTINCT(X, a) \
    DTL_SHMEM_UNSIGNED(X, a) X(int32, int32_t, a) X(int64, int64_t, a)
#define DTL_SHMEM_BITWISE_AMO(X, a) DTL_SHMEM_UNSIGNED(X, a) DTL_SHMEM_EXACT(X, a)

/* Waits and tests. */
#define DTL_SHMEM_WAIT_DISTINCT(X, a) \
    DTL_SHMEM_AMO_DISTINCT(X, a) X(short, short, a) X(ushort, unsigned short, a)
#define DTL_SHMEM_WAIT(X, a) DTL_SHMEM_AMO(X, a) X(short, short, a) X(ushort, unsigned short, a)

/* Transfers, collectives and reductions. */
#define DTL_SHMEM_INTEGERS(X, a) \
    DTL_SHMEM_SMALL_SIGNED(X, a) DTL_SHMEM_SMALL_UNSIGNED(X, a) DTL_SHMEM_SMALL_EXACT(X, a) \
    DTL_SHMEM_AMO(X, a)
#define DTL_SHMEM_RMA_DISTINCT(X, a) \
    DTL_SHMEM_SMALL_SIGNED(X, a) DTL_SHMEM_SMALL_UNSIGNED(X, a) DTL_SHMEM_AMO_DISTINCT(X, a) \
    DTL_SHMEM_REALS(X, a)
#define DTL_SHMEM_RMA(X, a) DTL_SHMEM_INTEGERS(X, a) DTL_SHMEM_REALS(X, a)
#define DTL_SHMEM_ARITHMETIC_DISTINCT(X, a) DTL_SHMEM_RMA_DISTINCT(X, a) DTL_SHMEM_COMPLEX(X, a)
#define DTL_SHMEM_ARITHMETIC(X, a) DTL_SHMEM_RMA(X, a) DTL_SHMEM_COMPLEX(X, a)
#define DTL_SHMEM_BITWISE_DISTINCT(X, a) \
    DTL_SHMEM_SMALL_UNSIGNED(X, a) DTL_SHMEM_BITWISE_AMO_DISTINCT(X, a) \
    X(int8, int8_t, a) X(int16, int16_t, a)
#define DTL_SHMEM_BITWISE(X, a) \
    DTL_SHMEM_SMALL_UNSIGNED(X, a) DTL_SHMEM_SMALL_EXACT(X, a) DTL_SHMEM_BITWISE_AMO(X, a) \
    X(size, size_t, a)

/* The deprecated calls. */
#define DTL_SHMEM_OLD_EXTENDED_AMO(X, a) DTL_SHMEM_SIGNED(X, a) DTL_SHMEM_FLOATS(X, a)
#define DTL_SHMEM_OLD_INTEGERS(X, a) X(short, short, a) DTL_SHMEM_SIGNED(X, a)
#define DTL_SHMEM_OLD_ORDERED(X, a) DTL_SHMEM_OLD_INTEGERS(X, a) DTL_SHMEM_REALS(X, a)
#define DTL_SHMEM_OLD_ARITHMETIC(X, a) DTL_SHMEM_OLD_ORDERED(X, a) DTL_SHMEM_COMPLEX(X, a)

/* The element sizes, in bits, of the sized transfers. */
#define DTL_SHMEM_SIZES(X) X(8) X(16) X(32) X(64) X(128)
/* clang-format on */

#endif
