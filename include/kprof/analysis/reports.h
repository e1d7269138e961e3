/* The catalogue of reports. A new one is a file with a table builder, and a line in reports.c. */
#ifndef KPROF_ANALYSIS_REPORTS_H
#define KPROF_ANALYSIS_REPORTS_H

#include "kprof/analysis/table.h"

enum report_id {
    REPORT_SUMMARY,
    REPORT_KERNELS,
    REPORT_TRACE,
    REPORT_RANGES,
    REPORT_OPS,
    REPORT_TREE,
    REPORT_SHAPES,
    REPORT_OP_KERNELS,
    REPORT_TENSOR_CORES,
    REPORT_COPIES,
    REPORT_API,
    REPORT_IDLE,
    REPORT_STEPS,
    REPORT_DOCTOR,
    REPORT_PYPROF,
    REPORT_DIFF,
    REPORT_COUNT,
};

struct report {
    const char *name;
    table_builder *build;
    unsigned tracks; /* the kinds of track that it needs loaded */
    bool needs_work;
    const char *row; /* what a row is, for --help */
};

extern const struct report reports[REPORT_COUNT];

const struct report *report_named(const char *name);

table_builder build_summary, build_kernels, build_trace, build_ranges, build_ops, build_tree, build_shapes,
    build_op_kernels, build_tensor_cores, build_copies, build_api, build_idle, build_steps, build_doctor,
    build_pyprof, build_diff;

/* Tables that only the browser shows. */
table_builder build_steady_idle; /* without the gaps before the first step and after the last */
bool build_runs(struct table *table, struct target name);
bool build_step_diff(struct table *table, uint32_t step); /* against the median step */

#endif
