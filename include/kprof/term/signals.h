/* Signals. Handlers only set flags, which the program reads when it is ready. */
#ifndef KPROF_TERM_SIGNALS_H
#define KPROF_TERM_SIGNALS_H

#include <stdbool.h>

/* Turns SIGINT, SIGTERM, SIGHUP and SIGQUIT into a request to stop, and back. */
void signals_catch_stops(void);
void signals_release_stops(void);

/* The signal that asked, or 0. */
int signals_stop_requested(void);

/* Also notes changes of window size and requests to suspend. Reading such a flag clears it. */
void signals_catch_terminal(void);
bool signals_take_resize(void);
bool signals_take_suspend(void);

/* Stops the process as Ctrl-Z would, and returns when it is continued. */
void signals_suspend(void);

#endif
