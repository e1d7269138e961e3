/* What a file says about how it was recorded, and what was odd in it. The diagnosis reasons from this. */
#ifndef KPROF_MODEL_RECORDING_H
#define KPROF_MODEL_RECORDING_H

#include "kprof/base/memory.h"

enum format { FORMAT_NSYS, FORMAT_NVPROF, FORMAT_DLPROF, FORMAT_PYTORCH, FORMAT_SESSION };

/* Why a row was skipped. */
enum oddity {
    ODD_BACKWARDS,
    ODD_UNTIMED,
    ODD_OVERFLOW,
    ODD_UNNAMED,
    ODD_UNPAIRED,
    ODDITY_COUNT,
};

/* Messages of the recording tool that explain a missing trace. */
enum clue { CLUE_NOT_ROOT, CLUE_CUPTI_IN_USE, CLUE_DRIVER_TOO_NEW, CLUE_CUPTI_ERROR, CLUE_COUNT };

/* Text is NULL where the file does not say. */
struct recording {
    enum format format;
    const char *version;
    const char *command; /* the program alone: its arguments may hold secrets */
    bool has_arguments;
    bool on_jetson;
    bool is_demo;
    bool cuda_trace_off;
    bool metrics_run; /* kernels were replayed, so their spacing means nothing */
    bool legacy_profiler;
    bool invented_correlations;
    const char *capture_limit; /* the setting that narrowed the capture */
    const char *clues[CLUE_COUNT];
    int64_t skipped[ODDITY_COUNT];
    VECTOR(const char *) warnings;
};

/* Otherwise the clock starts at the first call, range or work. */
static inline bool format_has_own_clock(enum format format)
{
    return format == FORMAT_NSYS || format == FORMAT_DLPROF;
}

/* Whether the profiled command only started a container. */
bool recording_ran_container(const struct recording *recording);

const char *format_name(enum format format);
const char *oddity_text(enum oddity oddity);

#endif
