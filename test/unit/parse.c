/* Values as people type them: examples, and seeded properties. */
#include "util/parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROUNDS = 20000, UNTOUCHED = 77 };

static void sizes_in_every_spelling(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t bytes;
    } cases[] = {
        {"0", 0},
        {"4096", 4096},
        {"010", 10},
        {"12 bytes", 12},
        {"2048kB", 2 * MIB},
        {"512M", 512 * MIB},
        {"512m", 512 * MIB},
        {"512 MiB", 512 * MIB},
        {"512MB", 512 * MIB},
        {"512Mi", 512 * MIB},
        {" \t512M \r\n", 512 * MIB},
        {"1.5G", 1536 * MIB},
        {".5g", 512 * MIB},
        {"2.G", 2 * GIB},
        {"0.1K", 102},
        {"0.99999999999999999999999999G", GIB - 1},
        {"3T", 3072 * GIB},
        {"18446744073709551615", SIZE_MAX},
        {"16383.99999999999999999P", SIZE_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t bytes = UNTOUCHED;
        if (!parse_size(cases[i].text, &bytes) || bytes != cases[i].bytes)
            fail_msg("\"%s\" gave %zu", cases[i].text, bytes);
    }
}

static void what_is_no_size_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",      " ",    ".",     "M",   "20Mxyz", "-1",     "+1",    "1,5G",
        "1.024", "1 24", "1.2.G", "1e9", "0x10",   "5 Mbit", "5iB",   "5MM",
        "nan",   "inf",  "50%",   "1G2", "16384P", "5\xa0M", "\"5\"", "18446744073709551616",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t bytes = UNTOUCHED;
        if (parse_size(texts[i], &bytes) || bytes != UNTOUCHED)
            fail_msg("\"%s\" gave %zu", texts[i], bytes);
    }
}

static void counts_take_a_prefix_but_no_bytes(void **state)
{
    (void)state;
    size_t count;
    assert_true(parse_count(" 512\r", &count) && count == 512);
    assert_true(parse_count("64k", &count) && count == 65536);
    assert_false(parse_count("64KB", &count));
    assert_false(parse_count("16,384", &count));
    assert_false(parse_count("16.384", &count));
}

static void booleans_in_every_spelling(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"on", "off"}, {"ON", "Off"},     {"yes", "no"},           {" Y", "n\r"},
        {"1", "0"},    {"True", "FALSE"}, {"enabled", "disabled"},
    };
    bool value;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_true(parse_boolean(pairs[i][0], &value) && value);
        assert_true(parse_boolean(pairs[i][1], &value) && !value);
    }
    assert_false(parse_boolean("", &value));
    assert_false(parse_boolean("2", &value));
    assert_false(parse_boolean("of", &value));
    assert_false(parse_boolean("onn", &value));
}

static void words_forgive_case_and_hyphens(void **state)
{
    (void)state;
    assert_true(parse_is_word("first-touch", "first-touch"));
    assert_true(parse_is_word(" FIRST_TOUCH\r", "first-touch"));
    assert_true(parse_is_word("First touch", "first-touch"));
    assert_true(parse_is_word("firsttouch", "first-touch"));
    assert_false(parse_is_word("first", "first-touch"));
    assert_false(parse_is_word("first--touch", "first-touch"));
    assert_false(parse_is_word("first-touch x", "first-touch"));
}

static void seconds_and_percentages(void **state)
{
    (void)state;
    double value;
    assert_true(parse_seconds("30", &value) && value == 30);
    assert_true(parse_seconds(".5 s", &value) && value == 0.5);
    assert_true(parse_seconds("250ms", &value) && value == 0.25);
    assert_true(parse_seconds("10 MIN\r", &value) && value == 600);
    assert_true(parse_seconds("1.5h", &value) && value == 5400);
    assert_false(parse_seconds("0,5", &value));
    assert_false(parse_seconds("-1", &value));
    assert_false(parse_seconds("1:30", &value));
    assert_false(parse_seconds("nan", &value));

    assert_true(parse_percent("12.5%", &value) && value == 12.5);
    assert_true(parse_percent(" 50 % ", &value) && value == 50);
    assert_false(parse_percent("50", &value));
    assert_false(parse_percent("%", &value));
    assert_false(parse_percent("50%%", &value));
}

static size_t random_below(unsigned short seed[3], size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

/* The reference is plain arithmetic in 128 bits, which cannot overflow here. */
static void any_size_is_exact_or_too_large(void **state)
{
    (void)state;
    static const char *const spaces[] = {"", " ", "\t ", "\r"};
    static const char *const endings[] = {"", "B", "b", "iB", "IB"};
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < ROUNDS; round++) {
        size_t whole = ((size_t)nrand48(seed) << 31 | (size_t)nrand48(seed)) >> (round % 62);
        size_t millionths = random_below(seed, 1000000);
        size_t prefix = random_below(seed, 10);
        const char *space = spaces[random_below(seed, COUNT_OF(spaces))];
        char text[64];
        snprintf(text, sizeof text, "%s%zu.%06zu%s%c%s%s", space, whole, millionths, space,
                 "kKmMgGtTpP"[prefix], endings[random_below(seed, COUNT_OF(endings))], space);

        __uint128_t unit = (__uint128_t)1 << (10 * (prefix / 2 + 1));
        __uint128_t expected = whole * unit + millionths * unit / 1000000;
        size_t bytes = UNTOUCHED;
        bool fits = expected <= SIZE_MAX;
        if (parse_size(text, &bytes) != fits || bytes != (fits ? expected : UNTOUCHED))
            fail_msg("\"%s\" gave %zu", text, bytes);
    }
}

static void a_stray_character_anywhere_is_refused(void **state)
{
    (void)state;
    static const char strays[] = ",-+_xz/:;'\"\x01\xc2";
    unsigned short seed[3] = {4, 5, 6};
    for (int round = 0; round < ROUNDS; round++) {
        char good[32];
        char bad[40];
        size_t bytes;
        int length = snprintf(good, sizeof good, "%zu.%zu MiB", random_below(seed, 100000),
                              random_below(seed, 1000));
        int at = (int)random_below(seed, (size_t)length + 1);
        snprintf(bad, sizeof bad, "%.*s%c%s", at, good,
                 strays[random_below(seed, sizeof strays - 1)], good + at);
        assert_true(parse_size(good, &bytes));
        if (parse_size(bad, &bytes))
            fail_msg("\"%s\" gave %zu", bad, bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_in_every_spelling),
        cmocka_unit_test(what_is_no_size_is_refused),
        cmocka_unit_test(counts_take_a_prefix_but_no_bytes),
        cmocka_unit_test(booleans_in_every_spelling),
        cmocka_unit_test(words_forgive_case_and_hyphens),
        cmocka_unit_test(seconds_and_percentages),
        cmocka_unit_test(any_size_is_exact_or_too_large),
        cmocka_unit_test(a_stray_character_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
