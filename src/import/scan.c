/* Reads a database's event tables in rowid slices, on all workers at once. */
#include "sql_format.h"

/* Small enough for a slice's events to stay in cache until they are committed. */
enum { SLICE_ROWS = 16384 };

struct table_slice {
    const struct table_reader *reader;
    const char *sql;
    int64_t first_rowid, last_rowid;
};

struct scan {
    struct sql_file *file;
    struct sink *sink;
    VECTOR(struct table_slice) slices;
    struct scanner scanners[MAX_WORKERS];
    VECTOR(struct half_range) loose_halves;
    int64_t rows_left;
    struct arena arena;
    struct error *error;
};

/* Rows arrive as the arguments of an aggregate function, which costs a fifth less than stepping to each. */
static void feed_row(sqlite3_context *context, int count, sqlite3_value **row)
{
    struct scanner *scanner = sqlite3_user_data(context);
    (void)count;
    scanner->reader->read(scanner, row);
    if (--scanner->rows_left < 0)
        sqlite3_result_error_code(context, SQLITE_CORRUPT);
}

static void end_feed(sqlite3_context *context)
{
    (void)context;
}

static bool is_essential(const struct table_reader *reader)
{
    return TRACKS_LINKED >> reader->track & 1 && !reader->holds_titles;
}

static bool add_slices(struct scan *scan, const struct table_reader *reader,
                       const struct selection *selection)
{
    struct table_slice slice = {.reader = reader};
    slice.sql = arena_printf(&scan->arena, "SELECT feed(%s) FROM [%s] NOT INDEXED%s", selection->columns.data,
                             reader->table, selection->has_rowid ? " WHERE _rowid_ BETWEEN ? AND ?" : "");
    int64_t first = 0, last = 0;
    if (selection->has_rowid &&
        !database_rowids(&scan->file->database, reader->table, &first, &last, scan->error))
        return false;
    /* Where rowids are far apart, the slices widen rather than multiply. */
    uint64_t most_slices = (uint64_t)scan->file->database.row_limit / SLICE_ROWS + 1;
    uint64_t width = MAX((uint64_t)SLICE_ROWS, ((uint64_t)last - (uint64_t)first) / most_slices / 2 + 1);
    for (slice.first_rowid = first; first <= last; slice.first_rowid = slice.last_rowid + 1) {
        bool is_last = (uint64_t)last - (uint64_t)slice.first_rowid < width;
        slice.last_rowid = is_last ? last : slice.first_rowid + (int64_t)(width - 1);
        if (scan->arena.failed || !vector_push(&scan->slices, slice))
            return fail_memory(scan->error);
        if (is_last)
            break;
    }
    return true;
}

static bool plan_table(struct scan *scan, const struct table_reader *reader)
{
    const struct database *database = &scan->file->database;
    if (database_has_view(database, reader->table) && is_essential(reader))
        return sql_fail_view(reader->table, scan->error);
    if (!database_has_table(database, reader->table))
        return true;

    struct selection selection;
    bool ok = database_select(database, reader->table, reader->columns, &selection, scan->error);
    if (ok && !*selection.missing)
        ok = add_slices(scan, reader, &selection);
    else if (ok && is_essential(reader))
        ok = fail(scan->error,
                  "lacks the column %s of table %s, without which its events mean nothing. Export it again.",
                  selection.missing, reader->table);
    else if (ok && !reader->holds_titles)
        profile_warn(scan->sink->profile, "Table %s was left out: it lacks the column %s.", reader->table,
                     selection.missing);
    buffer_free(&selection.columns);
    return ok;
}

/* Failures wait for the commit, so that the first in file order is the one reported. */
static bool read_slice(void *context, size_t task, unsigned worker)
{
    struct scan *scan = context;
    const struct table_slice *slice = &scan->slices.items[task];
    struct scanner *scanner = &scan->scanners[worker];
    sqlite3_stmt *statement = NULL;
    scanner->reader = slice->reader;
    scanner->rows_left = scan->file->database.row_limit;
    scanner->result =
        sqlite3_prepare_v2(scan->file->database.connections[worker], slice->sql, -1, &statement, NULL);
    if (scanner->result == SQLITE_OK) {
        sqlite3_bind_int64(statement, 1, slice->first_rowid);
        sqlite3_bind_int64(statement, 2, slice->last_rowid);
        sqlite3_step(statement);
        scanner->result = sqlite3_finalize(statement);
    }
    if (scanner->halves.count)
        scan->file->format->pair_halves(scanner, false);
    return true;
}

static bool commit_scanner(struct scan *scan, struct scanner *scanner)
{
    int code = scanner->result != SQLITE_OK ? scanner->result : scan->file->string_failures[scanner->worker];
    if (code != SQLITE_OK)
        return database_fail(code, scan->error);
    scanner->builder.failed |= scanner->text.failed;
    intern_free(&scanner->texts);
    numbering_free(&scanner->label_keys);
    scanner->labels.count = 0;
    return builder_commit(&scanner->builder, scan->error);
}

static bool commit_slice(void *context, size_t task, unsigned worker)
{
    struct scan *scan = context;
    struct scanner *scanner = &scan->scanners[worker];
    scan->rows_left -= scan->file->database.row_limit - scanner->rows_left;
    if (scan->rows_left < 0)
        return database_fail(SQLITE_CORRUPT, scan->error);
    for (size_t i = 0; i < scanner->halves.count; i++)
        if (!vector_push(&scan->loose_halves, scanner->halves.items[i]))
            return fail_memory(scan->error);
    scanner->halves.count = 0;
    return commit_scanner(scan, scanner) &&
           (worker != 0 || progress_report(&scan->sink->progress, "Loading",
                                           (double)task / (double)scan->slices.count, scan->error));
}

static bool pair_loose_halves(struct scan *scan)
{
    struct scanner *scanner = &scan->scanners[0];
    for (size_t i = 0; i < scan->loose_halves.count; i++)
        if (!vector_push(&scanner->halves, scan->loose_halves.items[i]))
            return fail_memory(scan->error);
    if (scanner->halves.count)
        scan->file->format->pair_halves(scanner, true);
    return commit_scanner(scan, scanner);
}

static void free_scanner(struct scanner *scanner)
{
    builder_free(&scanner->builder);
    vector_free(&scanner->halves);
    buffer_free(&scanner->text);
    intern_free(&scanner->texts);
    numbering_free(&scanner->label_keys);
    vector_free(&scanner->labels);
}

bool sql_file_load(void *file, struct sink *sink, struct error *error)
{
    struct scan scan = {.file = file, .sink = sink, .error = error};
    const struct sql_format *format = scan.file->format;
    scan.rows_left = scan.file->database.row_limit;
    bool ok = true;
    for (unsigned i = 0; ok && i < sink->workers; i++) {
        scan.scanners[i] = (struct scanner){.builder.sink = sink, .file = file, .worker = i};
        int code = sqlite3_create_function(scan.file->database.connections[i], "feed", -1, SQLITE_UTF8,
                                           &scan.scanners[i], NULL, feed_row, end_feed);
        ok = code == SQLITE_OK || database_fail(code, error);
    }
    for (size_t i = 0; ok && i < format->reader_count; i++)
        ok = !sink_wants(sink, format->readers[i].track) || plan_table(&scan, &format->readers[i]);

    struct job job = {scan.slices.count, sink->workers, read_slice, commit_slice, &scan};
    ok = ok && job_run(&job) && pair_loose_halves(&scan);
    for (unsigned i = 0; i < sink->workers; i++) {
        sqlite3_reset(scan.file->string_lookups[i]);
        sqlite3_reset(scan.file->detail_lookups[i]);
        free_scanner(&scan.scanners[i]);
    }
    vector_free(&scan.slices);
    vector_free(&scan.loose_halves);
    arena_free(&scan.arena);
    return ok;
}
