#include "runtime/settings.h"

#include "util/error.h"
#include "util/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "DTL_"

/* Of a name or a value, as far as a message quotes it. */
enum { QUOTED_CHARACTERS = 64 };

struct quotation {
    char text[QUOTED_CHARACTERS * (sizeof "\\xff" - 1) + sizeof "..."];
};

/* Spells out what a terminal would hide, such as a no-break space pasted from a web page. */
static struct quotation quote(const char *text, size_t length)
{
    struct quotation quotation = {""};
    char *end = quotation.text;
    for (size_t i = 0; i < min_size(length, QUOTED_CHARACTERS); i++) {
        unsigned char byte = (unsigned char)text[i];
        end +=
            byte >= ' ' && byte <= '~' ? sprintf(end, "%c", byte) : sprintf(end, "\\x%02x", byte);
    }
    if (length > QUOTED_CHARACTERS)
        sprintf(end, "...");
    return quotation;
}

static const char *value_of(const char *variable)
{
    const char *text = getenv(variable);
    return text && !parse_is_blank(text) ? text : NULL;
}

/* The variable is another library's, so a value that makes no sense is not ours to refuse. */
static bool is_switched_on(const char *variable)
{
    const char *text = value_of(variable);
    bool on;
    return text && parse_boolean(text, &on) && on;
}

struct setting_source setting_source(const struct setting *setting)
{
    const char *text = value_of(setting->name);
    if (text)
        return (struct setting_source){setting->name, text};
    if (setting->off_switch && is_switched_on(setting->off_switch))
        return (struct setting_source){setting->off_switch, "off"};
    return (struct setting_source){NULL, setting->default_text};
}

dtl_status setting_read(const struct setting *setting, struct settings *settings)
{
    struct setting_source source = setting_source(setting);
    if (setting->parse(source.text, settings))
        return DTL_OK;
    return fail(DTL_ERR_CONFIG, "%s=\"%s\"%s is not valid; use %s", setting->name,
                quote(source.text, strlen(source.text)).text,
                source.variable ? "" : ", the default of this build,", setting->allowed);
}

dtl_status settings_read(struct settings *settings)
{
    *settings = (struct settings){0};
    size_t count = 0;
    for (const struct setting *setting; (setting = setting_at(count)); count++)
        (void)setting->parse(setting->default_text, settings);

    /* Backwards, so that the cause left standing is that of the first bad variable. */
    dtl_status status = DTL_OK;
    while (count-- > 0)
        if (setting_read(setting_at(count), settings) != DTL_OK)
            status = DTL_ERR_CONFIG;
    return status;
}

const char *settings_shared(const struct settings *settings, size_t index, uint64_t *value)
{
    const struct setting *setting;
    for (size_t row = 0; (setting = setting_at(row)); row++) {
        if (setting->shared_value && index-- == 0) {
            *value = setting->shared_value(settings);
            return setting->name;
        }
    }
    return NULL;
}

/*
 * The characters to insert and delete to turn one name into the other. Counting a replacement as
 * both keeps DTL_HEAP nearer to DTL_HEAP_SIZE than to DTL_NUMA.
 */
static size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t costs[QUOTED_CHARACTERS + 1];
    length = min_size(length, QUOTED_CHARACTERS);
    for (size_t i = 0; i <= length; i++)
        costs[i] = i;
    for (; *name; name++) {
        size_t diagonal = costs[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t above = costs[i];
            char letter = typed[i - 1];
            bool same = (letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter) == *name;
            costs[i] = same ? diagonal : min_size(above, costs[i - 1]) + 1;
            diagonal = above;
        }
    }
    return costs[length];
}

static const char *nearest_name(const char *typed, size_t length)
{
    const char *nearest = "";
    size_t least = SIZE_MAX;
    const struct setting *setting;
    for (size_t row = 0; (setting = setting_at(row)); row++) {
        size_t distance = edit_distance(typed, length, setting->name);
        if (distance < least) {
            least = distance;
            nearest = setting->name;
        }
    }
    return nearest;
}

void settings_warn_of_unknown(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) != 0)
            continue;
        size_t length = strcspn(*entry, "=");
        const char *nearest = nearest_name(*entry, length);
        if (length != strlen(nearest) || memcmp(*entry, nearest, length) != 0)
            log_line(LOG_WARN, "%s is not a setting and has no effect; did you mean %s?",
                     quote(*entry, length).text, nearest);
    }
}
