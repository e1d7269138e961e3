/* A loaded profile, the same for every format. It is built once (builder.h) and then only read.
 *
 * An event's label is its text as recorded, less any counters. Its name is what tables group by: the
 * demangled kernel, the API function without its version, or the op. */
#ifndef KPROF_MODEL_PROFILE_H
#define KPROF_MODEL_PROFILE_H

#include "kprof/base/buffer.h"
#include "kprof/model/lane.h"
#include "kprof/model/recording.h"

/* A process, device, stream or quantity that the file does not give. */
#define UNKNOWN INT64_MIN

enum track_kind {
    TRACK_STREAM,
    TRACK_COUNTER,
    /* The rest belong to a thread. */
    TRACK_RANGES,
    TRACK_MARKS,
    TRACK_CUDA,
    TRACK_MEDIA, /* NvMedia and Tegra calls, which drive the DLA */
    TRACK_LIBRARY,
    TRACK_OS,
    TRACK_PYTHON,
    TRACK_OVERHEAD,
    TRACK_KINDS,
};

/* Sets of track kinds. */
enum {
    TRACKS_WORK = 1 << TRACK_STREAM,
    TRACKS_LINKED = TRACKS_WORK | 1 << TRACK_RANGES | 1 << TRACK_MARKS | 1 << TRACK_CUDA,
    TRACKS_WITH_STACKS = TRACKS_LINKED | 1 << TRACK_PYTHON,
    TRACKS_WITH_CAUSES = TRACKS_LINKED | 1 << TRACK_COUNTER | 1 << TRACK_MEDIA | 1 << TRACK_OVERHEAD,
    TRACKS_ALL = (1 << TRACK_KINDS) - 1,
};

/* Compared as bytes, so it has no padding. */
struct track_key {
    int64_t kind;
    int64_t process; /* the low 32 bits are the pid */
    int64_t device;  /* of a stream */
    int64_t id;      /* the stream, counter or thread; thread 0 stands for its whole process */
};

struct track {
    struct track_key key;
    const char *title;           /* of the stream or thread; may be empty */
    VECTOR(struct event) events; /* by start; an enclosing span comes first */
    event_id first;
    uint32_t group; /* index of its device or thread */
    struct lane *lanes;
    uint32_t lane_count;
    event_id *lane_members;
};

enum tensor_use { TENSOR_UNKNOWN, TENSOR_NO, TENSOR_YES };

/* What a CUDA call does, as far as an idle GPU is concerned. */
enum call_class { CALL_SYNC, CALL_ALLOC, CALL_COPY, CALL_LAUNCH, CALL_OTHER };

struct name {
    const char *text, *short_text, *domain;
    enum event_kind kind;
    enum tensor_use tensor_use;
    enum call_class call_class;
    bool is_matrix_math; /* a kernel that multiplies matrices or convolves */
};

enum label_trait {
    TRAIT_TORCH = 1,
    TRAIT_BACKWARD = 2,
    TRAIT_MARKER = 4, /* an op marked by PyProf or DLProf */
    TRAIT_STACK = 8,  /* a call stack in the form of a range; not an op */
};

/* No text is NULL. */
struct label {
    const char *text;
    const char *params; /* ranges: shapes and types; work: numbers that did not fit the event */
    const char *module, *source;
    uint32_t name;
    uint32_t traits;
};

struct device {
    int64_t id;
    const char *name;
    int compute_major, compute_minor; /* 0 when unknown */
    uint32_t first_track, track_count;
    event_id *work; /* by start */
    uint32_t work_count;
    struct lane busy; /* the union of its work */
    event_id *busy_ends;
};

/* Work in the order of its launches, whose starts and ends both rise: so a range owns one slice of it.
 * A thread has one run, and more only where one launch lies inside another. */
struct launch_run {
    uint32_t thread;
    struct index_span span; /* in profile.launched */
};

struct thread {
    int64_t process, id;
    const char *title;
    const struct track *tracks[TRACK_KINDS]; /* NULL where it has none */
    struct index_span runs, process_runs;    /* its own, and those of its whole process */
    const struct track *process_overhead;
};

struct geometry {
    int64_t grid[3], block[3], registers, shared_bytes; /* each may be UNKNOWN */
};

static inline bool dimensions_are_known(const int64_t dimensions[3])
{
    return dimensions[0] != UNKNOWN && dimensions[1] != UNKNOWN && dimensions[2] != UNKNOWN;
}

/* Rarely shown fields stay in the file until they are asked for. */
struct detail_source {
    void *context;
    bool (*geometry)(void *context, uint32_t key, struct geometry *geometry);
    bool (*range_text)(void *context, uint32_t key, struct buffer *text);
    void (*close)(void *context);
};

struct profile {
    const char *title;
    struct recording recording;
    int64_t start_ns, end_ns; /* of what was loaded */
    int64_t event_count;
    int64_t work_in_file; /* before any window or device was chosen */
    bool is_partial;      /* a window or device was chosen */

    VECTOR(struct track) tracks;          /* streams by device, then counters, then by process and thread */
    VECTOR(struct device) devices;        /* those with work */
    VECTOR(struct device) listed_devices; /* as the file describes them, used or not */
    VECTOR(struct thread) threads;
    VECTOR(struct label) labels;
    VECTOR(struct name) names;

    struct event **pages;
    uint32_t *page_tracks;
    event_id id_limit;

    event_id *launched;
    uint32_t launched_count;
    VECTOR(struct launch_run) runs;

    struct detail_source details;
    struct intern label_texts, name_texts;
    struct arena arena;
};

#define FOR_EACH_TRACK(each, profile, kind) \
    for (const struct track *each = NULL; ((each) = profile_next_track(profile, each, kind));)

#define FOR_EACH_EVENT(id, track) for (event_id id = (track)->first; (id) < track_end(track); (id)++)

/* The track of this kind after `previous`, or the first, or NULL. */
const struct track *profile_next_track(const struct profile *profile, const struct track *previous,
                                       enum track_kind kind);

static inline event_id track_end(const struct track *track)
{
    return track->first + (uint32_t)track->events.count;
}

static inline const struct event *event_at(const struct profile *profile, event_id id)
{
    return event_in_pages(profile->pages, id);
}

static inline const struct track *event_track(const struct profile *profile, event_id id)
{
    return &profile->tracks.items[profile->page_tracks[id >> PAGE_BITS]];
}

static inline const struct thread *event_thread(const struct profile *profile, event_id id)
{
    return &profile->threads.items[event_track(profile, id)->group];
}

static inline const struct label *event_label(const struct profile *profile, event_id id)
{
    return &profile->labels.items[event_at(profile, id)->label];
}

static inline const struct name *event_name(const struct profile *profile, event_id id)
{
    return &profile->names.items[event_label(profile, id)->name];
}

static inline bool name_is_compute(const struct name *name)
{
    return name->kind == EVENT_KERNEL || name->kind == EVENT_GRAPH;
}

static inline int64_t process_id(int64_t process)
{
    return process == UNKNOWN ? UNKNOWN : process & UINT32_MAX;
}

int64_t profile_count(const struct profile *profile, enum track_kind kind);

/* For sort_array, on event IDs. */
bool event_starts_before(const void *a, const void *b, const void *profile);

/* The position in device->work of the first work that starts at or after the time. */
uint32_t device_work_from(const struct profile *profile, const struct device *device, int64_t time_ns,
                          uint32_t hint);

/* From the first kernel or graph to the last; failing those, of all work, or of everything. */
void profile_compute_span(const struct profile *profile, int64_t *start_ns, int64_t *end_ns);

/* A work event's `detail` when it does not hold the size, which is then in the label or unknown. */
#define BYTES_ELSEWHERE UINT32_MAX

int64_t work_bytes(const struct profile *profile, event_id work);
int64_t work_correlation(const struct profile *profile, event_id work);
int64_t work_process(const struct profile *profile, event_id work);
struct geometry work_geometry(const struct profile *profile, event_id work);

/* Adds the text exactly as it was recorded. */
void range_text(const struct profile *profile, event_id range, struct buffer *text);

/* Records what the file says of a device. What it leaves empty or 0 keeps its earlier value. */
bool profile_list_device(struct profile *profile, int64_t id, struct slice name, int major, int minor);

/* Adds a warning to the recording. */
PRINTF_LIKE(2) void profile_warn(struct profile *profile, const char *format, ...);

void profile_free(struct profile *profile);

#endif
