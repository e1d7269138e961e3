/* A scratch folder for each test, and ways of filling it. Every function asserts that it worked. */
#ifndef KPROF_TESTS_SUPPORT_FILES_H
#define KPROF_TESTS_SUPPORT_FILES_H

#include "kprof/base/memory.h"
#include "kprof/base/text.h"

#include <setjmp.h>
#include <stdarg.h>

/* cmocka has a `fail` of its own. */
#undef fail
#include <cmocka.h>

/* Runs a test inside an empty folder that also holds $TMPDIR ("tmp") and $XDG_CACHE_HOME ("cache"). The
 * test fails if it leaves a temporary file behind. */
#define scratch_test(function) cmocka_unit_test_setup_teardown(function, scratch_enter, scratch_leave)

int scratch_enter(void **state);
int scratch_leave(void **state);

/* These make the folders on the way. */
void file_write(const char *path, const void *bytes, size_t length);
void file_write_text(const char *path, const char *text);

struct buffer file_read(const char *path);
void file_copy(const char *from, const char *to);
void file_gzip(const char *from, const char *to); /* they may be the same */
void file_patch(const char *path, size_t offset, const void *bytes, size_t length);
void file_cut(const char *path, size_t length);
void file_age(const char *path, int seconds);
size_t file_length(const char *path);

/* Runs SQL on a database, which it creates if need be. */
PRINTF_LIKE(2) void file_sql(const char *path, const char *format, ...);

size_t folder_count(const char *path);

/* A number below `limit`, the same on every machine for the same seed. */
uint32_t random_below(uint64_t *seed, uint32_t limit);

#endif
