/* Errors travel up to main, which alone prints them.
 *
 * A function that can fail for several reasons returns false and fills the caller's error with cause and
 * remedy. One that can only run out of memory takes no error: it returns false or NULL, and the first
 * caller that holds an error says so with fail_memory. */
#ifndef KPROF_BASE_ERROR_H
#define KPROF_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* These are the exit statuses. */
enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_NO_WORK = 3,
    STATUS_REGRESSED = 4,
    STATUS_CANCELLED = 130,
};

struct error {
    enum status status;
    char message[2048]; /* may quote a file: clean it before it reaches a terminal */
};

PRINTF_LIKE(3) void error_set(struct error *error, enum status status, const char *format, ...);

/* Puts "subject: " before the message. */
void error_prefix(struct error *error, const char *subject);

#define fail(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)
#define fail_usage(error, ...) (error_set(error, STATUS_USAGE, __VA_ARGS__), false)
#define fail_cancelled(error) (error_set(error, STATUS_CANCELLED, "cancelled"), false)
#define fail_memory(error) fail(error, "out of memory. Load a part of the profile with --from and --to.")

#endif
