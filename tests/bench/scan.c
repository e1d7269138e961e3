/* The yardstick for loading: one thread reads the columns that a timeline needs, and keeps nothing.
 * Every value is read as an integer, which is the cheapest way to touch it. */
#include <err.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *format, *table, *columns;
} scans[] = {
    {"nsys", "CUPTI_ACTIVITY_KIND_KERNEL",
     "start, end, deviceId, streamId, correlationId, globalPid, demangledName"},
    {"nsys", "CUPTI_ACTIVITY_KIND_MEMCPY", "start, end, deviceId, streamId, correlationId, globalPid, bytes"},
    {"nsys", "CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, globalTid, correlationId, nameId"},
    {"nsys", "NVTX_EVENTS", "start, end, eventType, globalTid, textId, domainId, text"},
    {"nvprof", "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
     "start, end, deviceId, streamId, correlationId, name"},
    {"nvprof", "CUPTI_ACTIVITY_KIND_MEMCPY", "start, end, deviceId, streamId, correlationId, bytes"},
    {"nvprof", "CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, processId, threadId, correlationId, cbid"},
    {"nvprof", "CUPTI_ACTIVITY_KIND_MARKER", "timestamp, flags, id, objectId, name, domain"},
    {"nvprof", "StringTable", "_id_, value"},
};

static uint64_t checksum_table(sqlite3 *database, const char *table, const char *columns)
{
    char query[256];
    snprintf(query, sizeof query, "SELECT %s FROM %s", columns, table);
    sqlite3_stmt *row = NULL;
    int result = sqlite3_prepare_v2(database, query, -1, &row, NULL), width = sqlite3_column_count(row);
    uint64_t checksum = 0;
    while (row && (result = sqlite3_step(row)) == SQLITE_ROW)
        for (int column = 0; column < width; column++)
            checksum ^= (uint64_t)sqlite3_column_int64(row, column);
    if (result != SQLITE_DONE)
        errx(1, "%s: %s", table, sqlite3_errmsg(database));
    sqlite3_finalize(row);
    return checksum;
}

int main(int count, char **arguments)
{
    if (count != 3 || (strcmp(arguments[1], "nsys") != 0 && strcmp(arguments[1], "nvprof") != 0))
        errx(2, "usage: scan nsys|nvprof FILE");
    sqlite3 *database = NULL;
    if (sqlite3_open_v2(arguments[2], &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        errx(1, "%s: %s", arguments[2], sqlite3_errmsg(database));
    uint64_t checksum = 0;
    for (size_t i = 0; i < sizeof scans / sizeof *scans; i++)
        if (strcmp(scans[i].format, arguments[1]) == 0)
            checksum ^= checksum_table(database, scans[i].table, scans[i].columns);
    sqlite3_close(database);
    printf("%016" PRIx64 "\n", checksum);
    return 0;
}
