/* How an importer hands events to a profile.
 *
 * Each loading thread fills a builder of its own, with no locks, and commits it to the one sink in file
 * order. So labels and tracks get the same numbers on any number of threads. Importers may deliver events
 * in any order: sorting, nesting and linking happen once, in sink_finish. */
#ifndef KPROF_MODEL_BUILDER_H
#define KPROF_MODEL_BUILDER_H

#include "kprof/base/parallel.h"
#include "kprof/model/profile.h"
#include "kprof/model/window.h"

/* The end of a range that never ended. */
#define UNFINISHED INT64_MAX

enum {
    BYTES_PER_EVENT = 48, /* with every index, for estimates */
    MAX_TEXT_LENGTH = 1024 * 1024,
    RECENT_LABELS = 1024,
};

enum title_kind { TITLE_THREAD, TITLE_STREAM, TITLE_PROCESS, TITLE_DOMAIN };

struct sink {
    struct profile *profile;
    struct progress progress;
    unsigned workers;
    int64_t memory_budget;

    unsigned wanted; /* a set of track kinds */
    int64_t device;  /* or UNKNOWN for all */
    struct window window;

    int64_t earliest_ns, latest_ns; /* of all calls, ranges and work seen, kept or not */
    int64_t total_duration_ns, unfinished_count;
    struct intern track_keys, title_keys;
    VECTOR(const char *) titles;
};

/* What is known about an event besides its times. Only `kind` and `text` are required. */
struct label_parts {
    enum event_kind kind;
    uint32_t traits;
    int64_t process, domain; /* the key of a TITLE_DOMAIN; domain 0 is the default one */
    struct slice text, shapes, types, module, source;
};

struct pending_event {
    struct event event;
    uint32_t track;
};

/* All zeroes but for `sink`. Label numbers hold until the next commit. Failures show at the commit. */
struct builder {
    struct sink *sink;
    VECTOR(struct pending_event) events;
    VECTOR(const char *) titles;
    struct intern labels, tracks, title_keys;
    struct track_key last_key;
    uint32_t last_track;
    struct buffer key;
    uint32_t recent_labels[RECENT_LABELS]; /* guesses, so they need no clearing */
    int64_t skipped[ODDITY_COUNT];
    int64_t work_seen, earliest_ns, latest_ns;
    bool has_times, failed, text_too_long;
};

static inline bool sink_wants(const struct sink *sink, enum track_kind kind)
{
    return sink->wanted >> kind & 1;
}

/* Keeps the sum of all durations in bounds, so that no total anywhere can overflow. */
static inline bool sink_afford_duration(struct sink *sink, int64_t duration_ns)
{
    bool affordable = duration_ns <= INT64_MAX / 2 - sink->total_duration_ns;
    sink->total_duration_ns += affordable ? duration_ns : 0;
    return affordable;
}

/* Whether to go on with an event: false when it is not wanted, or is impossible and has been counted. */
bool builder_admits(struct builder *builder, const struct track_key *track, const struct event *event);

uint32_t builder_label(struct builder *builder, const struct label_parts *parts);
void builder_add(struct builder *builder, const struct track_key *track, const struct event *event);

void builder_add_labelled(struct builder *builder, const struct track_key *track, struct event event,
                          const struct label_parts *parts);

/* Labels and adds a range. With a `text_key`, the label drops PyTorch's counters, which make every text
 * unique, and the importer must be able to fetch the text by that key. It works in `range` and `parts`. */
void builder_add_range(struct builder *builder, const struct track_key *track, struct event *range,
                       struct label_parts *parts, int64_t text_key);

/* Labels and adds a copy or memset. */
void builder_add_transfer(struct builder *builder, const struct track_key *track, struct event transfer,
                          struct label_parts parts, int64_t bytes);

void builder_title(struct builder *builder, enum title_kind kind, int64_t process, int64_t id,
                   struct slice text);

/* Moves everything into the sink. One builder at a time. */
bool builder_commit(struct builder *builder, struct error *error);

/* Drops what has not been committed. */
void builder_reset(struct builder *builder);
void builder_free(struct builder *builder);

/* A sink that wants everything. */
struct sink sink_open(struct profile *profile);

/* Never NULL. */
const char *sink_title(const struct sink *sink, enum title_kind kind, int64_t process, int64_t id);

/* The reverse of builder_label, for a key in profile.label_texts. The slices are terminated. */
struct label_parts label_unpack(struct slice key);

/* Subtracts `origin_ns` from all times, then sorts, names, nests, links and indexes the events. */
bool sink_finish(struct sink *sink, int64_t origin_ns, struct error *error);
void sink_free(struct sink *sink);

#endif
