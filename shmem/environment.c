#include "shmem/environment.h"

#include "shmem/job.h"

#include <dtl/version.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION, INFO, SYMMETRIC_SIZE, DEBUGGING, VARIABLE_COUNT };

static const struct {
    const char *name, *old_name, *help;
} variables[VARIABLE_COUNT] = {
    [VERSION] = {"SHMEM_VERSION", "SMA_VERSION", "any value: print the version at start-up"},
    [INFO] = {"SHMEM_INFO", "SMA_INFO", "any value: print this text at start-up"},
    [SYMMETRIC_SIZE] = {"SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE",
                        "a size such as 512m or 1.5G: the heap starts at least this large, and "
                        "grows on demand either way"},
    [DEBUGGING] = {"SHMEM_DEBUG", "SMA_DEBUG",
                   "any value: report the heap's growth, and why a call returned a failure"},
};

static const char *name_in_force(int variable)
{
    bool only_old = !getenv(variables[variable].name) && getenv(variables[variable].old_name);
    return only_old ? variables[variable].old_name : variables[variable].name;
}

static const char *value_of(int variable)
{
    return getenv(name_in_force(variable));
}

bool environment_debug(void)
{
    return value_of(DEBUGGING) != NULL;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Not strtod, which follows the locale and takes signs, "inf" and hexadecimal. NULL if no digit. */
static const char *parse_decimal(const char *text, double *number)
{
    bool any_digit = false;
    for (*number = 0; isdigit((unsigned char)*text); any_digit = true)
        *number = *number * 10 + (*text++ - '0');
    if (*text == '.') {
        text++;
        for (double weight = 1; isdigit((unsigned char)*text); any_digit = true) {
            weight /= 10;
            *number += weight * (*text++ - '0');
        }
    }
    return any_digit ? text : NULL;
}

/* As the specification says, whatever follows the suffix is ignored. */
static bool parse_size(const char *text, size_t *bytes)
{
    static const char suffixes[] = "kmgt";
    double number;
    text = parse_decimal(text, &number);
    if (!text)
        return false;
    text = skip_spaces(text);
    if (*text) {
        const char *suffix = strchr(suffixes, tolower((unsigned char)*text));
        if (!suffix)
            return false;
        number *= (double)((uint64_t)1 << 10 * (suffix - suffixes + 1));
    }
    if (number >= (double)SIZE_MAX)
        return false;
    *bytes = (size_t)number;
    *bytes += (double)*bytes < number;
    return true;
}

size_t environment_symmetric_size(const char *call)
{
    const char *value = value_of(SYMMETRIC_SIZE);
    size_t bytes = 0;
    if (value && *skip_spaces(value) && !parse_size(skip_spaces(value), &bytes))
        die(call,
            "%s=\"%s\" is not a size; give a number of bytes, with k, m, g or t after it if "
            "you like, such as 512m or 1.5G",
            name_in_force(SYMMETRIC_SIZE), value);
    return bytes;
}

void environment_print(void)
{
    if (!value_of(VERSION) && !value_of(INFO))
        return;
    printf("%s %s, OpenSHMEM %d.%d\n", SHMEM_VENDOR_STRING, dtl_version(), SHMEM_MAJOR_VERSION,
           SHMEM_MINOR_VERSION);
    if (value_of(INFO)) {
        for (int i = 0; i < VARIABLE_COUNT; i++)
            printf("%s (%s)\n    %s\n", variables[i].name, value_of(i) ? value_of(i) : "not set",
                   variables[i].help);
        puts("The DTL_ variables apply too; dtl-info lists them.");
    }
    fflush(stdout);
}
