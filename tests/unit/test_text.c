#include "support/files.h"

#include <locale.h>

#define BAD "\xEF\xBF\xBD"

static void cleaning_leaves_nothing_that_a_terminal_obeys(void **state)
{
    static const char *const cases[][3] = {
        {"\"é\\漢😀\"", "\"é\\漢😀\"", "\"\\\"é\\\\漢😀\\\"\""},
        {"a\x1B[2Jb\a\x7F", "a" BAD "[2Jb" BAD BAD, "\"a\\u001b[2Jb\\u0007\\u007f\""},
        {"\xC2\x9B"
         "1m",
         BAD "1m", "\"\\u009b1m\""},
        {"\x9B\xFF", BAD BAD, "\"" BAD BAD "\""},
        {"\xC0\x9B", BAD BAD, "\"" BAD BAD "\""},             /* an overlong escape */
        {"\xED\xA0\x80", BAD BAD BAD, "\"" BAD BAD BAD "\""}, /* a surrogate */
        {"\xF4\x90\x80\x80", BAD BAD BAD BAD, "\"" BAD BAD BAD BAD "\""},
        {"a\xE6\xBC", "a" BAD BAD, "\"a" BAD BAD "\""},
        {"\xE2\x80\xA8", BAD, "\"\\u2028\""},
        {"a\n\tb", "a\n" BAD "b", "\"a\\u000a\\u0009b\""},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer clean = {0}, json = {0};
        text_add_clean(&clean, cases[i][0], "\n");
        text_add_json(&json, cases[i][0]);
        assert_string_equal(buffer_text(&clean), cases[i][1]);
        assert_string_equal(buffer_text(&json), cases[i][2]);
        buffer_free(&clean);
        buffer_free(&json);
    }
}

static void every_character_survives_utf8(void **state)
{
    struct buffer text = {0};
    (void)state;
    for (uint32_t character = 1; character <= 0x10FFFF; character += character == 0xD7FF ? 0x801 : 1) {
        buffer_clear(&text);
        utf8_add(&text, character);
        const char *at = buffer_text(&text);
        assert_true(utf8_next(&at) == character && *at == '\0');
    }
    buffer_free(&text);
}

static void a_capital_makes_a_search_exact(void **state)
{
    (void)state;
    assert_true(text_matches("Conv2D", "conv2d"));
    assert_true(text_matches("Conv2D", "Conv"));
    assert_false(text_matches("conv2d", "Conv"));
    assert_true(text_has_any("cudaFreeHost", "alloc free"));
    assert_false(text_has_any("cudaMemcpy", "alloc free"));
    assert_true(slice_is_any(slice_of("free"), "alloc free"));
    assert_false(slice_is_any(slice_of("fre"), "alloc free"));
    assert_false(slice_is_any((struct slice){0}, "alloc free"));
}

static void wrapping_breaks_at_spaces_and_always_advances(void **state)
{
    static const char *const lines[] = {"one two", "three", "  indent", "abcdefgh", "ij"};
    const char *text = "one two three\n  indent abcdefghij", *narrow = "ab";
    (void)state;
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_true(slice_is(text_wrap(&text, 8), lines[i]));
    assert_string_equal(text, "");
    assert_true(slice_is(text_wrap(&narrow, 0), "a"));
}

static void wide_characters_are_never_split(void **state)
{
    (void)state;
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        skip();
    assert_int_equal(text_width("a漢e\xCC\x81"), 4);
    assert_true(slice_is(text_prefix("a漢b", 2), "a"));
    assert_true(slice_is(text_prefix("a漢b", 3), "a漢"));
    assert_true(slice_is(text_prefix("e\xCC\x81x", 1), "e\xCC\x81"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cleaning_leaves_nothing_that_a_terminal_obeys),
        cmocka_unit_test(every_character_survives_utf8),
        cmocka_unit_test(a_capital_makes_a_search_exact),
        cmocka_unit_test(wrapping_breaks_at_spaces_and_always_advances),
        cmocka_unit_test(wide_characters_are_never_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
