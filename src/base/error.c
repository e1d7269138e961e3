#include "kprof/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void error_prefix(struct error *error, const char *subject)
{
    struct error cause = *error;
    error_set(error, cause.status, "%.500s: %s", subject, cause.message);
}
