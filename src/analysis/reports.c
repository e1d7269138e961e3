#include "kprof/analysis/reports.h"

const struct report reports[REPORT_COUNT] = {
    [REPORT_SUMMARY] = {"summary", build_summary, TRACKS_WITH_CAUSES, true, "verdict, fact or finding"},
    [REPORT_KERNELS] = {"kernels", build_kernels, TRACKS_WORK, true, "kernel or whole graph"},
    [REPORT_TRACE] = {"trace", build_trace, TRACKS_WITH_STACKS, true, "piece of GPU work, in time order"},
    [REPORT_RANGES] = {"ranges", build_ranges, TRACKS_LINKED, false, "range, in time order"},
    [REPORT_OPS] = {"ops", build_ops, TRACKS_LINKED, false, "op"},
    [REPORT_TREE] = {"tree", build_tree, TRACKS_LINKED, false, "path of ops"},
    [REPORT_SHAPES] = {"shapes", build_shapes, TRACKS_LINKED, false, "op, input shapes and direction"},
    [REPORT_OP_KERNELS] = {"op-kernels", build_op_kernels, TRACKS_LINKED, true, "innermost op and kernel"},
    [REPORT_TENSOR_CORES] = {"tensor-cores", build_tensor_cores, TRACKS_LINKED, true,
                             "op and kernel that misses Tensor Cores"},
    [REPORT_COPIES] = {"copies", build_copies, TRACKS_WORK, true, "kind of copy"},
    [REPORT_API] = {"api", build_api, 1U << TRACK_CUDA, false, "CUDA API function"},
    [REPORT_IDLE] = {"idle", build_idle, TRACKS_WITH_CAUSES, true, "gap in GPU work, with its cause"},
    [REPORT_STEPS] = {"steps", build_steps, TRACKS_LINKED, true, "inference, frame or training step"},
    [REPORT_DOCTOR] = {"doctor", build_doctor, TRACKS_ALL, true, "thing that the recording lacks, and why"},
    [REPORT_PYPROF] = {"pyprof", build_pyprof, TRACKS_WITH_STACKS, true, "kernel, in PyProf's columns"},
    [REPORT_DIFF] = {"diff", build_diff, TRACKS_LINKED, true, "kernel or op, against --diff BASE"},
};

const struct report *report_named(const char *name)
{
    for (size_t i = 0; i < REPORT_COUNT; i++)
        if (strcmp(reports[i].name, name) == 0)
            return &reports[i];
    return NULL;
}
