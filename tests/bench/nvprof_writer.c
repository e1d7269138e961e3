/* An nvprof database, as JetPack 4 writes it. */
#include "sql_writer.h"

#include <stddef.h>

#define EPOCH "1651206380000000000"

/* The object of a marker is its process and thread, as little-endian 32-bit numbers. */
#define THREAD_OBJECT \
    "CASE ?3 WHEN 4100 THEN x'041000000410000000000000' ELSE x'041000002310000000000000' END"
_Static_assert(PROCESS_ID == 0x1004 && AUTOGRAD_THREAD == 0x1023, "THREAD_OBJECT names both threads");

/* The names of the kernels come first. */
enum { FIRST_RANGE_STRING = 200000 };

static const struct table_layout layouts[TABLES] = {
    [TABLE_STRINGS] = {"StringTable", "_id_ INTEGER PRIMARY KEY, value TEXT", "?5, ?6"},
    [TABLE_KERNELS] =
        {"CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
         "_id_ INTEGER PRIMARY KEY, cacheConfig BLOB, sharedMemoryConfig INT,"
         "registersPerThread INT, partitionedGlobalCacheRequested INT,"
         "partitionedGlobalCacheExecuted INT, start INT, end INT, completed INT, deviceId INT,"
         "contextId INT, streamId INT, gridX INT, gridY INT, gridZ INT, blockX INT, blockY INT,"
         "blockZ INT, staticSharedMemory INT, dynamicSharedMemory INT, localMemoryPerThread INT,"
         "localMemoryTotal INT, correlationId INT, gridId INT, name INT, queued INT,"
         "submitted INT, launchType INT, isSharedMemoryCarveoutRequested INT,"
         "sharedMemoryCarveoutRequested INT, sharedMemoryExecuted INT",
         "NULL, x'00', 0, 32 + ?5 % 96, 1, 1, " EPOCH " + ?1, " EPOCH " + ?2, " EPOCH " + ?2,"
         "0, 1, ?3, 392 + ?5, 4, 1, 128, 1, 1, 16384, 0, 0, 2195456, ?4, ?4 / 2, ?5, 0, 0, 0,"
         "0, 0, 0"},
    [TABLE_COPIES] =
        {"CUPTI_ACTIVITY_KIND_MEMCPY",
         "_id_ INTEGER PRIMARY KEY, copyKind INT, srcKind INT, dstKind INT, flags INT, bytes INT,"
         "start INT, end INT, deviceId INT, contextId INT, streamId INT, correlationId INT,"
         "runtimeCorrelationId INT",
         "NULL, 1, 2, 3, 1, ?5, " EPOCH " + ?1, " EPOCH " + ?2, 0, 1, ?3, ?4, 0"},
    [TABLE_CALLS] = {"CUPTI_ACTIVITY_KIND_RUNTIME",
                     "_id_ INTEGER PRIMARY KEY, cbid INT, start INT, end INT, processId INT, threadId INT,"
                     "correlationId INT, returnValue INT",
                     "NULL, ?5, " EPOCH " + ?1, " EPOCH " + ?2, 4100, ?3, ?4, 0"},
    /* A range is two rows. */
    [TABLE_RANGES] = {"CUPTI_ACTIVITY_KIND_MARKER",
                      "_id_ INTEGER PRIMARY KEY, flags INT, timestamp INT, id INT, objectKind INT,"
                      "objectId BLOB, name INT, domain INT",
                      "NULL, 2, " EPOCH " + ?1, ?4, 2, " THREAD_OBJECT ", ?5, 0), ("
                      "NULL, 4, " EPOCH " + ?2, ?4, 2, " THREAD_OBJECT ", 0, 0"},
};

static void name_kernel(struct writer *writer, int kernel, const struct kernel_name *name)
{
    sql_writer_add_string(writer, kernel + 1, name->mangled);
}

static void add_kernel(struct writer *writer, struct span span, int kernel)
{
    sql_writer_add_event(writer, TABLE_KERNELS, span, kernel + 1, NULL);
}

static void add_call(struct writer *writer, struct span span, enum call call)
{
    static const int cupti_numbers[CALLS] = {211, 41, 165, 10};
    sql_writer_add_event(writer, TABLE_CALLS, span, cupti_numbers[call], NULL);
}

/* Each range gets a string of its own, as all do under emit_nvtx. */
static void add_range(struct writer *writer, struct span span, const char *op, bool nests)
{
    char text[MAX_NAME];
    (void)nests;
    range_text(text, span, op);
    span.id = writer->size + 1;
    sql_writer_add_string(writer, FIRST_RANGE_STRING + span.id, text);
    sql_writer_add_event(writer, TABLE_RANGES, span, FIRST_RANGE_STRING + span.id, NULL);
}

struct writer *nvprof_writer_open(const char *path)
{
    static const struct writer methods = {
        name_kernel, add_kernel, sql_writer_add_copy, add_call, add_range, sql_writer_close, .size = 0};
    return sql_writer_open(path, &methods, layouts, "CREATE TABLE Version AS SELECT 12 version");
}
