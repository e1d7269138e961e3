/* Runs a command line that prints, within the test's own process. */
#ifndef KPROF_TESTS_SUPPORT_PRINTED_H
#define KPROF_TESTS_SUPPORT_PRINTED_H

#include "support/listing.h"

#include <stdio.h>

/* All zeroes at first; each run replaces the one before. */
struct printed {
    int status;
    char *out, *notes;
};

/* The arguments are the line's words. They go to `out` when that is given. Returns the exit status. */
PRINTF_LIKE(2) int printed_run(struct printed *printed, const char *format, ...);
int printed_run_into(struct printed *printed, FILE *out, const char *line);
void printed_free(struct printed *printed);

size_t lines_in(const char *text);

/* By the letter of RFC 8259, in valid UTF-8. The importer's own parser is too lenient to judge. */
bool json_is_strict(const char *text);

/* The path of a shared profile, such as "nsys/x.sqlite". Skips the test when $KPROF_SHARED is unset. */
struct shared_path {
    char text[1024];
};

struct shared_path shared_profile(const char *name);

#endif
