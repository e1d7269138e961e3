/* Tells what a file holds from its first bytes, since extensions lie. */
#ifndef KPROF_SRC_IMPORT_SNIFF_H
#define KPROF_SRC_IMPORT_SNIFF_H

#include "kprof/base/error.h"

enum content { CONTENT_SQLITE, CONTENT_JSON, CONTENT_SESSION, CONTENT_REPORT, CONTENT_GZIP };

struct sniffed {
    enum content content; /* under one layer of gzip, if there is one */
    bool is_gzipped;
    char version[32]; /* of the nsys that wrote a report; empty before 2023.3 */
};

/* Fails, with the next step, on all that cannot be read as a profile. */
bool sniff(const char *path, struct sniffed *sniffed, struct error *error);

#endif
