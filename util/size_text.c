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
    struct size_text result;
    (void)snprintf(result.text, sizeof result.text, "%.4g %s", amount,
                   bytes == 1 ? "byte" : units[unit]);
    return result;
}
