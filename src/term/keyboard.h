/* Reads keys from ncurses, which must be in no-delay mode. */
#ifndef KPROF_SRC_TERM_KEYBOARD_H
#define KPROF_SRC_TERM_KEYBOARD_H

#include <stdbool.h>
#include <stdint.h>

/* False when no input is waiting. The key is 0 for input that means nothing here. */
bool keyboard_read(uint32_t *key);

#endif
