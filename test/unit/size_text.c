/* Sizes in messages. */
#include "util/size_text.h"

#include "test/support/allocator_test.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static void sizes_have_up_to_four_digits(void **state)
{
    (void)state;
    assert_string_equal(SIZE_TEXT(0), "0 bytes");
    assert_string_equal(SIZE_TEXT(1), "1 byte");
    assert_string_equal(SIZE_TEXT(1000), "1000 bytes");
    assert_string_equal(SIZE_TEXT(MIB + 4 * KIB), "1.004 MiB");
    assert_string_equal(SIZE_TEXT(2 * MIB - 1), "2 MiB");
    assert_string_equal(SIZE_TEXT(15 * MIB + 64 * KIB), "15.06 MiB");
    assert_string_equal(SIZE_TEXT(100 * GIB + 512 * MIB), "100.5 GiB");
    assert_string_equal(SIZE_TEXT(SIZE_MAX), "16 EiB");
}

/* Few machines have such a locale installed, so it is compiled for the occasion. */
static bool use_decimal_comma(void)
{
    char folder[] = "/tmp/dtl-locale-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("LOCPATH", folder, 1);
    /* NOLINTBEGIN(cert-env33-c): the commands are fixed. */
    bool done = system("localedef -f ISO-8859-1 -i de_DE \"$LOCPATH/de\" 2>/dev/null") == 0 &&
                setlocale(LC_NUMERIC, "de");
    assert_int_equal(system("rm -r \"$LOCPATH\""), 0);
    /* NOLINTEND(cert-env33-c) */
    return done;
}

static void the_point_is_a_point_in_any_locale(void **state)
{
    (void)state;
    if (!use_decimal_comma()) {
        puts("localedef cannot make a German locale; install locales");
        skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_string_equal(SIZE_TEXT(GIB + 512 * MIB), "1.5 GiB");
    setlocale(LC_NUMERIC, "C");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_have_up_to_four_digits),
        cmocka_unit_test(the_point_is_a_point_in_any_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
