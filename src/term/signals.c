#include "kprof/term/signals.h"

#include "kprof/base/memory.h"

#include <signal.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static volatile sig_atomic_t stop_signal, was_resized, should_suspend;

static void note_signal(int number)
{
    if (number == SIGWINCH || number == SIGCONT)
        was_resized = 1;
    else if (number == SIGTSTP)
        should_suspend = 1;
    else
        stop_signal = number;
}

/* A signal that the parent had us ignore, as nohup does, stays ignored. */
static void set_handler(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, before;
    sigemptyset(&action.sa_mask);
    if (sigaction(number, NULL, &before) == 0 && (before.sa_handler != SIG_IGN || number == SIGWINCH))
        sigaction(number, &action, NULL);
}

void signals_catch_stops(void)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        set_handler(stop_signals[i], note_signal);
}

void signals_release_stops(void)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        set_handler(stop_signals[i], SIG_DFL);
}

int signals_stop_requested(void)
{
    return stop_signal;
}

void signals_catch_terminal(void)
{
    signals_catch_stops();
    set_handler(SIGWINCH, note_signal);
    set_handler(SIGCONT, note_signal);
    set_handler(SIGTSTP, note_signal);
}

static bool take(volatile sig_atomic_t *flag)
{
    if (!*flag)
        return false;
    *flag = 0;
    return true;
}

bool signals_take_resize(void)
{
    return take(&was_resized);
}

bool signals_take_suspend(void)
{
    return take(&should_suspend);
}

void signals_suspend(void)
{
    set_handler(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    set_handler(SIGTSTP, note_signal);
}
