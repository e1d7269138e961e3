#include "encoding.h"

#include "kprof/base/memory.h"

#include <string.h>

/* A compiled description holds capabilities by number, in the fixed order of term(5). */
enum { MAGIC = 0432, FLAG_COUNT = 16, NUMBER_COUNT = 15, STRING_COUNT = 361, ABSENT = 0xFFFF };
enum { AUTO_MARGIN = 1, NEWLINE_GLITCH = 4, MOVES_IN_STANDOUT = 14 };
enum { COLUMNS = 0, LINES = 2, COLOURS = 13, PAIRS = 14 };

static const char *const strings[STRING_COUNT] = {
    [2] = "\r",                   /* cr */
    [5] = "\033[H\033[2J",        /* clear */
    [6] = "\033[K",               /* el */
    [7] = "\033[J",               /* ed */
    [10] = "\033[%i%p1%d;%p2%dH", /* cup */
    [13] = "\033[?25l",           /* civis */
    [16] = "\033[?25h",           /* cnorm */
    [27] = "\033[1m",             /* bold */
    [28] = "\033[?1049h",         /* smcup */
    [30] = "\033[2m",             /* dim */
    [34] = "\033[7m",             /* rev */
    [36] = "\033[4m",             /* smul */
    [39] = "\033[m",              /* sgr0 */
    [40] = "\033[?1049l",         /* rmcup */
    [44] = "\033[24m",            /* rmul */
    [297] = "\033[39;49m",        /* op */
    [359] = "\033[38;5;%p1%dm",   /* setaf */
    [360] = "\033[48;5;%p1%dm",   /* setab */
};

void base64_add(struct buffer *out, const void *bytes, size_t length)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *at = bytes;
    for (size_t start = 0; start < length; start += 3) {
        size_t count = MIN(length - start, 3U);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? at[start + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            buffer_add_char(out, (char)(i <= count ? alphabet[group >> (18 - 6 * i) & 63] : '='));
    }
}

static void add_short(struct buffer *entry, size_t value)
{
    const unsigned char bytes[] = {(unsigned char)value, (unsigned char)(value >> 8)};
    buffer_append(entry, bytes, sizeof bytes);
}

void terminfo_add_fallback(struct buffer *out)
{
    static const char name[] = FALLBACK_TERMINAL;
    static const char flags[FLAG_COUNT] = {[AUTO_MARGIN] = 1, [NEWLINE_GLITCH] = 1, [MOVES_IN_STANDOUT] = 1};
    static const size_t numbers[NUMBER_COUNT] = {
        [COLUMNS] = 80, [LINES] = 24, [COLOURS] = 256, [PAIRS] = 256};
    _Static_assert((sizeof name + sizeof flags) % 2 == 0, "the numbers must start on an even byte");

    struct buffer entry = {0}, table = {0}, offsets = {0};
    for (size_t i = 0; i < STRING_COUNT; i++) {
        add_short(&offsets, strings[i] ? table.length : ABSENT);
        buffer_append(&table, strings[i], strings[i] ? strlen(strings[i]) + 1 : 0);
    }
    const size_t header[] = {MAGIC, sizeof name, FLAG_COUNT, NUMBER_COUNT, STRING_COUNT, table.length};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_short(&entry, header[i]);
    buffer_append(&entry, name, sizeof name);
    buffer_append(&entry, flags, sizeof flags);
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        add_short(&entry, numbers[i] ? numbers[i] : ABSENT);
    buffer_append(&entry, offsets.data, offsets.length);
    buffer_append(&entry, table.data, table.length);

    buffer_add(out, "hex:");
    for (size_t i = 0; i < entry.length; i++)
        buffer_printf(out, "%02X", (unsigned char)entry.data[i]);
    buffer_free(&entry);
    buffer_free(&table);
    buffer_free(&offsets);
}
