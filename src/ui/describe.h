/* The words about a target: lines, the most telling first. The detail pane shows as many as fit, and the
 * details screen shows all. */
#ifndef KPROF_SRC_UI_DESCRIBE_H
#define KPROF_SRC_UI_DESCRIBE_H

#include "state.h"

/* A line that starts so keeps its end when it must be cut. */
#define PATH_LINE "op  "

/* The text lasts until the next call. `scope` is that of the table on show. */
const char *describe(struct app *app, struct target target, const struct scope *scope);

void describe_event(struct app *app, event_id id, bool as_example, struct buffer *text);

#endif
