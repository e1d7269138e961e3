#include "support/files.h"

#include "kprof/base/units.h"

static void times_keep_four_digits_across_units(void **state)
{
    (void)state;
    assert_string_equal(format_time(0).text, "0 ns");
    assert_string_equal(format_time(999).text, "999 ns");
    assert_string_equal(format_time(5897123).text, "5.897 ms");
    assert_string_equal(format_time(9999900).text, "10.00 ms");
    assert_string_equal(format_time(999999).text, "1.000 ms");
    assert_string_equal(format_time(-123456).text, "-123.5 us");
    assert_string_equal(format_time(INT64_MIN).text, "-9223372036.9 s");
}

static void instants_are_exact_to_the_resolution(void **state)
{
    (void)state;
    assert_string_equal(format_instant(18840213456, 1).text, "18.840213456 s");
    assert_string_equal(format_instant(18040213456, 2000).text, "18.040213 s");
    assert_string_equal(format_instant(18840213456, 5 * SECOND).text, "18 s");
    assert_string_equal(format_instant(-1500, 100).text, "-1.5 us");
    assert_string_equal(format_instant(0, MILLISECOND).text, "0 ms");
}

static void counts_sizes_and_shares_read_well(void **state)
{
    (void)state;
    assert_string_equal(format_count(999).text, "999");
    assert_string_equal(format_count(-123456).text, "-123,456");
    assert_string_equal(format_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(format_bytes(999).text, "999 B");
    assert_string_equal(format_bytes(999999).text, "1.0 MB");
    assert_string_equal(format_bytes(INT64_MAX).text, "9.2 EB");
    assert_string_equal(format_share(0, 0).text, "0%");
    assert_string_equal(format_share(1, 1000).text, "<1%");
    assert_string_equal(format_share(999, 1000).text, "99%");
    assert_string_equal(format_share(7, 7).text, "100%");
}

static void typed_times_are_exact_or_refused(void **state)
{
    static const struct {
        const char *text;
        int64_t ns;
    } good[] = {{"1.5s", 1500000000},
                {" 200 ms", 200000000},
                {"-40us", -40000},
                {"3µs", 3000},
                {".5ms", 500000},
                {"0", 0},
                {"1700000000.000000001s", 1700000000000000001}};
    static const char *const bad[] = {"",     "5",    "s",     ".s",   "1.2.3s",
                                      "1,5s", "1e3s", "5 min", "--1s", "99999999999s"};
    int64_t value = 0;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(parse_time(good[i].text, &value));
        assert_int_equal(value, good[i].ns);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_time(bad[i], &value));
    assert_true(parse_integer("-3", -3, 3, &value) && value == -3);
    assert_false(parse_integer("4", -3, 3, &value));
    assert_false(parse_integer("1x", -3, 3, &value));
    assert_false(parse_integer("99999999999999999999", 0, INT64_MAX, &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_keep_four_digits_across_units),
        cmocka_unit_test(instants_are_exact_to_the_resolution),
        cmocka_unit_test(counts_sizes_and_shares_read_well),
        cmocka_unit_test(typed_times_are_exact_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
