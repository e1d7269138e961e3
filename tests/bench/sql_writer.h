/* What the writers of the two SQLite formats share. Any failure ends the program. */
#ifndef KPROF_BENCH_SQL_WRITER_H
#define KPROF_BENCH_SQL_WRITER_H

#include "workload.h"

#include <sqlite3.h>

enum table { TABLE_STRINGS, TABLE_KERNELS, TABLE_COPIES, TABLE_CALLS, TABLE_RANGES, TABLES };

/* An insert takes a span as ?1 to ?4, a number as ?5 and a text as ?6, and uses those it needs. */
struct table_layout {
    const char *name, *columns, *values;
};

struct sql_writer {
    struct writer writer;
    sqlite3 *database;
    sqlite3_stmt *inserts[TABLES];
};

/* `prologue` is SQL that makes any other tables. */
struct writer *sql_writer_open(const char *path, const struct writer *methods,
                               const struct table_layout layouts[TABLES], const char *prologue);
void sql_writer_add_string(struct writer *writer, int64_t id, const char *text);
void sql_writer_add_event(struct writer *writer, enum table table, struct span span, int64_t number,
                          const char *text);
void sql_writer_add_copy(struct writer *writer, struct span span, int64_t bytes);
void sql_writer_close(struct writer *writer);

#endif
