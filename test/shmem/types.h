/*
 * The specification's tables of types: X(TYPENAME, TYPE, a). The header's own lists would not do,
 * since a generic call, which expands one of them, cannot stand inside another.
 */
#ifndef TEST_SHMEM_TYPES_H
#define TEST_SHMEM_TYPES_H

/* clang-format off */
#define SIGNED_TYPES(X, a) X(int, int, a) X(long, long, a) X(longlong, long long, a)
#define BITWISE_AMO_TYPES(X, a) \
    X(uint, unsigned, a) X(ulong, unsigned long, a) X(ulonglong, unsigned long long, a) \
    X(int32, int32_t, a) X(int64, int64_t, a) X(uint32, uint32_t, a) X(uint64, uint64_t, a)
#define AMO_TYPES(X, a) \
    SIGNED_TYPES(X, a) BITWISE_AMO_TYPES(X, a) X(size, size_t, a) X(ptrdiff, ptrdiff_t, a)
#define EXTENDED_AMO_TYPES(X, a) AMO_TYPES(X, a) X(float, float, a) X(double, double, a)
#define WAIT_TYPES(X, a) AMO_TYPES(X, a) X(short, short, a) X(ushort, unsigned short, a)

#define SMALL_BITWISE_TYPES(X, a) \
    X(uchar, unsigned char, a) X(ushort, unsigned short, a) \
    X(int8, int8_t, a) X(int16, int16_t, a) X(uint8, uint8_t, a) X(uint16, uint16_t, a)
#define REAL_TYPES(X, a) X(float, float, a) X(double, double, a) X(longdouble, long double, a)
#define COMPLEX_TYPES(X, a) X(complexf, float _Complex, a) X(complexd, double _Complex, a)
#define RMA_TYPES(X, a) \
    X(char, char, a) X(schar, signed char, a) X(short, short, a) \
    SMALL_BITWISE_TYPES(X, a) AMO_TYPES(X, a) REAL_TYPES(X, a)
#define BITWISE_TYPES(X, a) SMALL_BITWISE_TYPES(X, a) BITWISE_AMO_TYPES(X, a) X(size, size_t, a)
#define ARITHMETIC_TYPES(X, a) RMA_TYPES(X, a) COMPLEX_TYPES(X, a)

#define OLD_INTEGER_TYPES(X, a) X(short, short, a) SIGNED_TYPES(X, a)
#define OLD_ORDERED_TYPES(X, a) OLD_INTEGER_TYPES(X, a) REAL_TYPES(X, a)
#define OLD_ARITHMETIC_TYPES(X, a) OLD_ORDERED_TYPES(X, a) COMPLEX_TYPES(X, a)
/* clang-format on */

#endif
