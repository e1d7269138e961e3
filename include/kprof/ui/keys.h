/* Keys: a Unicode character, or one of the named ones. */
#ifndef KPROF_UI_KEYS_H
#define KPROF_UI_KEYS_H

#include "kprof/base/buffer.h"

#include <stdint.h>

#define CONTROL(letter) ((letter)&0x1F)

enum named_key {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 0x1B,
    PRESS_BACKSPACE = 0x7F,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
};

/* Takes the next key off a script such as "2<Enter>/conv<Esc>". */
bool key_parse(const char **script, uint32_t *key, struct error *error);

void key_add_name(struct buffer *text, uint32_t key);

#endif
