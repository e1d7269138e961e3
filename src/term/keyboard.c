#include "keyboard.h"

#include "kprof/base/memory.h"
#include "kprof/base/text.h"
#include "kprof/ui/keys.h"

#include <curses.h>

enum { REST_OF_KEY_MS = 50, MAX_SEQUENCE = 32 };

static const struct {
    int code;
    uint32_t key;
} curses_keys[] = {
    {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
    {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
    {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
    {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
    {KEY_BTAB, PRESS_BACK_TAB}, {KEY_BACKSPACE, PRESS_BACKSPACE},
    {KEY_ENTER, PRESS_ENTER},   {'\n', PRESS_ENTER},
    {'\b', PRESS_BACKSPACE},
};

/* What follows "Esc [" or "Esc O" on the terminals in use, whichever $TERM claims to be. */
static const struct {
    const char *endings;
    uint32_t key;
} sequences[] = {
    {"A", PRESS_UP},       {"B", PRESS_DOWN},       {"C", PRESS_RIGHT},
    {"D", PRESS_LEFT},     {"H 1~ 7~", PRESS_HOME}, {"F 4~ 8~", PRESS_END},
    {"Z", PRESS_BACK_TAB}, {"5~", PRESS_PAGE_UP},   {"6~", PRESS_PAGE_DOWN},
};

static int next_byte(void)
{
    timeout(REST_OF_KEY_MS);
    int byte = getch();
    timeout(0);
    return byte;
}

/* A sequence that terminfo did not know must not pass for Esc followed by digits, which switch views. */
static uint32_t read_escape(void)
{
    int byte = getch();
    if (byte != '[' && byte != 'O') {
        if (byte != ERR)
            ungetch(byte);
        return PRESS_ESCAPE;
    }
    char ending[MAX_SEQUENCE];
    size_t length = 0;
    do {
        byte = next_byte();
        ending[length++] = (char)byte;
    } while (byte >= ' ' && byte < '@' && length < sizeof ending);
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        if (slice_is_any((struct slice){ending, length}, sequences[i].endings))
            return sequences[i].key;
    return 0;
}

static uint32_t read_utf8(int lead)
{
    char bytes[5] = {(char)lead};
    for (int i = 1; i < 2 + (lead >= 0xE0) + (lead >= 0xF0); i++)
        bytes[i] = (char)next_byte();
    const char *text = bytes;
    return utf8_next(&text);
}

bool keyboard_read(uint32_t *key)
{
    int code = getch();
    if (code == ERR)
        return false;
    *key = code == PRESS_ESCAPE           ? read_escape()
           : code < 0x80                  ? (uint32_t)code
           : code >= 0xC2 && code <= 0xF4 ? read_utf8(code)
                                          : 0;
    for (size_t i = 0; i < COUNT_OF(curses_keys); i++)
        if (curses_keys[i].code == code)
            *key = curses_keys[i].key;
    return true;
}
