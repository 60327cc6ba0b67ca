#include "util/size_text.h"

#include "util/compiler.h"

#include <stdio.h>

struct size_text size_to_text(size_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;

    /* Four digits, written as integers because %g takes its decimal point from the locale. */
    unsigned scale = 1;
    int decimals = 0;
    for (; amount * scale < 1000 && decimals < 3; decimals++)
        scale *= 10;
    unsigned digits = (unsigned)(amount * scale + 0.5);
    for (; decimals > 0 && digits % 10 == 0; decimals--) {
        digits /= 10;
        scale /= 10;
    }
    struct size_text result; /* the casts and the mask show gcc that the text fits */
    (void)snprintf(result.text, sizeof result.text, "%hu%s%.*hu %s",
                   (unsigned short)(digits / scale), decimals ? "." : "", decimals & 3,
                   (unsigned short)(digits % scale), bytes == 1 ? "byte" : units[unit]);
    return result;
}
