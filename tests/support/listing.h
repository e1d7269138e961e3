/* Loads a file and puts what it holds into words, so that a test can state the whole expected result. */
#ifndef KPROF_TESTS_SUPPORT_LISTING_H
#define KPROF_TESTS_SUPPORT_LISTING_H

#include "support/files.h"

#include "kprof/import/import.h"

/* These fail the test when the import does. */
struct profile must_import(const char *path);
struct profile must_import_as(const struct import_request *request);

/* A line for each track and for each of its events, then the skipped rows and the warnings:
 *
 *   GPU 0 stream 7
 *     60000..70000 gemm0 by cudaLaunchKernel in aten::mm
 *   ranges 10/11 "main"
 *     1000..20000 aten::mm (8x3, 3x5) in step */
struct buffer listing_of(const struct profile *profile);
struct buffer listing_of_file(const char *path);

void assert_listing(const char *path, const char *expected);
void assert_listing_has(const char *path, const char *part);
void assert_same_listing(const char *path, const char *other_path);
void assert_same_text(const char *actual, const char *expected);
void assert_has_text(const char *text, const char *part);

/* The import must fail with exit status 1 and a message that names the file and holds `cause`. */
void assert_refused(const char *path, const char *cause);

/* The first event of this name, which must exist. */
event_id event_named(const struct profile *profile, const char *name);

/* Whether the indexes of a loaded profile agree with its events. For input whose result is not known. */
bool profile_is_sound(const struct profile *profile);

#endif
