/* Things that travel to ncurses or the terminal as encoded text. */
#ifndef KPROF_SRC_TERM_ENCODING_H
#define KPROF_SRC_TERM_ENCODING_H

#include "kprof/base/buffer.h"

void base64_add(struct buffer *out, const void *bytes, size_t length);

/* Adds a value for $TERMINFO that holds a whole compiled description of a plain xterm, for machines that
 * have no terminfo files. */
void terminfo_add_fallback(struct buffer *out);

#define FALLBACK_TERMINAL "kprof-xterm"

#endif
