/* An Nsight Systems export, with rows as wide as those of 2024 to 2026. */
#include "sql_writer.h"

#include <stddef.h>

#define GLOBAL_PID "((1 << 48) + (4100 << 24))"
_Static_assert(PROCESS_ID == 4100, "GLOBAL_PID names the process");

enum { NVTX_PUSH_POP = 59, NVTX_START_END = 60, NAMES_PER_KERNEL = 3 };

static const struct table_layout layouts[TABLES] = {
    [TABLE_STRINGS] = {"StringIds", "id INTEGER PRIMARY KEY, value TEXT", "?5, ?6"},
    [TABLE_KERNELS] = {"CUPTI_ACTIVITY_KIND_KERNEL",
                       "start INT, end INT, deviceId INT, contextId INT, greenContextId INT, streamId INT,"
                       "correlationId INT, globalPid INT, demangledName INT, shortName INT, mangledName INT,"
                       "launchType INT, cacheConfig INT, registersPerThread INT, gridX INT, gridY INT,"
                       "gridZ INT, blockX INT, blockY INT, blockZ INT, staticSharedMemory INT,"
                       "dynamicSharedMemory INT, localMemoryPerThread INT, localMemoryTotal INT, gridId INT,"
                       "sharedMemoryExecuted INT, graphNodeId INT, sharedMemoryLimitConfig INT",
                       "?1, ?2, 0, 1, 0, ?3, ?4, " GLOBAL_PID ", ?5, ?5 + 1, ?5 + 2, 1, 1, 32 + ?5 % 96,"
                       "392 + ?5, 4, 1, 128, 1, 1, 16384, 0, 0, 250871808, ?4 / 2, 32768, NULL, 0"},
    [TABLE_COPIES] = {"CUPTI_ACTIVITY_KIND_MEMCPY",
                      "start INT, end INT, deviceId INT, contextId INT, greenContextId INT, streamId INT,"
                      "correlationId INT, globalPid INT, bytes INT, copyKind INT, deprecatedSrcId INT,"
                      "srcKind INT, dstKind INT, srcDeviceId INT, srcContextId INT, dstDeviceId INT,"
                      "dstContextId INT, migrationCause INT, graphNodeId INT, virtualAddress INT",
                      "?1, ?2, 0, 1, 0, ?3, ?4, " GLOBAL_PID ", ?5, 1, NULL, 1, 2, NULL, NULL, NULL, NULL,"
                      "NULL, NULL, NULL"},
    [TABLE_CALLS] = {"CUPTI_ACTIVITY_KIND_RUNTIME",
                     "start INT, end INT, eventClass INT, globalTid INT, correlationId INT, nameId INT,"
                     "returnValue INT, callchainId INT",
                     "?1, ?2, 0, " GLOBAL_PID " + ?3, ?4, ?5, 0, NULL"},
    [TABLE_RANGES] = {"NVTX_EVENTS",
                      "start INT, end INT, eventType INT, rangeId INT, category INT, color INT, text TEXT,"
                      "globalTid INT, endGlobalTid INT, textId INT, domainId INT, uint64Value INT,"
                      "int64Value INT, doubleValue REAL, uint32Value INT, int32Value INT, floatValue REAL,"
                      "jsonTextId INT, jsonText TEXT, binaryData TEXT",
                      "?1, ?2, ?5, NULL, NULL, NULL, ?6, " GLOBAL_PID " + ?3, NULL, NULL, 0, NULL, NULL,"
                      "NULL, NULL, NULL, NULL, NULL, NULL, NULL"},
};

static const char prologue[] =
    "CREATE TABLE TARGET_INFO_GPU AS SELECT 0 id, 'Synthetic GPU' name, 8 computeMajor, 7 computeMinor;"
    "CREATE TABLE META_DATA_EXPORT(name TEXT, value TEXT);"
    "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_SCHEMA_VERSION', '3.13.0'),"
    "('EXPORT_SCHEMA_VERSION_MAJOR', 3), ('EXPORT_SCHEMA_VERSION_MINOR', 13),"
    "('EXPORT_SCHEMA_VERSION_MICRO', 0)";

/* The names of the calls come first. */
static int64_t kernel_string(int kernel)
{
    return CALLS + (int64_t)kernel * NAMES_PER_KERNEL;
}

static void name_kernel(struct writer *writer, int kernel, const struct kernel_name *name)
{
    const char *texts[NAMES_PER_KERNEL] = {name->full, name->brief, name->mangled};
    for (int i = 0; i < NAMES_PER_KERNEL; i++)
        sql_writer_add_string(writer, kernel_string(kernel) + i, texts[i]);
}

static void add_kernel(struct writer *writer, struct span span, int kernel)
{
    sql_writer_add_event(writer, TABLE_KERNELS, span, kernel_string(kernel), NULL);
}

static void add_call(struct writer *writer, struct span span, enum call call)
{
    sql_writer_add_event(writer, TABLE_CALLS, span, call, NULL);
}

static void add_range(struct writer *writer, struct span span, const char *op, bool nests)
{
    char text[MAX_NAME];
    range_text(text, span, op);
    sql_writer_add_event(writer, TABLE_RANGES, span, nests ? NVTX_PUSH_POP : NVTX_START_END, text);
}

struct writer *nsys_writer_open(const char *path)
{
    static const struct writer methods = {
        name_kernel, add_kernel, sql_writer_add_copy, add_call, add_range, sql_writer_close, .size = 0};
    struct writer *writer = sql_writer_open(path, &methods, layouts, prologue);
    for (enum call call = 0; call < CALLS; call++)
        sql_writer_add_string(writer, call, call_name(call));
    return writer;
}
