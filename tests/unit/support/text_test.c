#include <stdlib.h>

#include "base/clock.h"
#include "support/unicode.h"
#include "support/units.h"
#include "testing.h"

static void assert_made(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

TEST(what_is_not_utf8_is_replaced)
{
    assert_made(text_made_valid("a\xC3\xA9\xF0\x9F\x99\x82"), "a\xC3\xA9\xF0\x9F\x99\x82");
    assert_made(text_made_valid("\xC0\x80"), REPLACEMENT_CHARACTER REPLACEMENT_CHARACTER);
    assert_made(text_made_valid("\xED\xA0\x80"), REPLACEMENT_CHARACTER REPLACEMENT_CHARACTER REPLACEMENT_CHARACTER);
    assert_made(text_made_valid("x\xE2"), "x" REPLACEMENT_CHARACTER);
}

TEST(nothing_can_steer_a_terminal)
{
    assert_made(text_for_terminal("\033[2J\n\xC2\x9B\xFF", SIZE_MAX), "\\x1b[2J\\n\\u009b\\xff");
    assert_made(text_for_terminal("12345678", 8), "12345678");
    assert_made(text_for_terminal("123456789", 8), "12345...");
}

TEST(figures_have_three_digits_and_a_unit)
{
    assert_string_equal(format_duration(0).text, "0 ns");
    assert_string_equal(format_duration(999.7).text, "1.00 us");
    assert_string_equal(format_duration(12345678).text, "12.3 ms");
    assert_string_equal(format_duration(4e12).text, "4000 s");
    assert_string_equal(format_bytes(1536).text, "1.50 KiB");
    assert_string_equal(format_bandwidth(2.5e9).text, "2.50 GB/s");
    assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_real(0.1).text, "0.1");
    assert_string_equal(format_real(0.1 + 0.2).text, "0.30000000000000004");
}

static int64_t parsed(const char *text, int64_t bare_ns)
{
    int64_t ns = -1;
    return parse_time(text, bare_ns, &ns) ? ns : -1;
}

TEST(times_are_read_with_their_units_or_refused)
{
    assert_int_equal(parsed("1.5s", 1), 1500000000);
    assert_int_equal(parsed(" 200 MS", 1), 200000000);
    assert_int_equal(parsed("2m", 1), 120 * NS_PER_SECOND);
    assert_int_equal(parsed("0.5", NS_PER_SECOND), 500000000);
    assert_int_equal(parsed("123456789012345678", 1), 123456789012345678);
    const char *refused[] = {"", "s", "-1s", "1.5", "1,5s", "1e3s", "0x10", "nan", "1 parsec", "99999999999h", "1..2s"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_int_equal(parsed(refused[i], 1), -1);
}

RUN_TESTS(cmocka_unit_test(what_is_not_utf8_is_replaced), cmocka_unit_test(nothing_can_steer_a_terminal),
          cmocka_unit_test(figures_have_three_digits_and_a_unit),
          cmocka_unit_test(times_are_read_with_their_units_or_refused))
