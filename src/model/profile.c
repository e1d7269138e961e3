#include "kprof/model/profile.h"

#include "kprof/base/sort.h"

#include <stdarg.h>
#include <stdio.h>

const char *event_kind_name(enum event_kind kind)
{
    static const char *const names[] = {"kernel", "graph", "copy", "memset",
                                        "call",   "range", "mark", "sample"};
    return names[kind];
}

const struct track *profile_next_track(const struct profile *profile, const struct track *previous,
                                       enum track_kind kind)
{
    for (size_t i = previous ? (size_t)(previous - profile->tracks.items) + 1 : 0; i < profile->tracks.count;
         i++)
        if (profile->tracks.items[i].key.kind == kind)
            return &profile->tracks.items[i];
    return NULL;
}

int64_t profile_count(const struct profile *profile, enum track_kind kind)
{
    int64_t count = 0;
    FOR_EACH_TRACK (track, profile, kind)
        count += (int64_t)track->events.count;
    return count;
}

bool event_starts_before(const void *a, const void *b, const void *profile)
{
    return event_at(profile, *(const event_id *)a)->start_ns <
           event_at(profile, *(const event_id *)b)->start_ns;
}

struct work_search {
    const struct profile *profile;
    const struct device *device;
    int64_t time_ns;
};

static bool work_starts_from(uint32_t position, const void *context)
{
    const struct work_search *search = context;
    return event_at(search->profile, search->device->work[position])->start_ns >= search->time_ns;
}

uint32_t device_work_from(const struct profile *profile, const struct device *device, int64_t time_ns,
                          uint32_t hint)
{
    return search_first(0, device->work_count, hint, work_starts_from,
                        &(struct work_search){profile, device, time_ns});
}

static void widen_to_compute(const struct profile *profile, const struct lane *lane, int64_t *start_ns,
                             int64_t *end_ns)
{
    uint32_t first = 0, end = lane->count;
    while (first < end && !name_is_compute(event_name(profile, lane_opener(lane, first))))
        first++;
    while (first < end && !name_is_compute(event_name(profile, lane_opener(lane, end - 1))))
        end--;
    if (first < end) {
        *start_ns = MIN(*start_ns, lane_start(lane, first));
        *end_ns = MAX(*end_ns, lane_end(lane, end - 1));
    }
}

void profile_compute_span(const struct profile *profile, int64_t *start_ns, int64_t *end_ns)
{
    *start_ns = INT64_MAX;
    *end_ns = INT64_MIN;
    FOR_EACH_TRACK (track, profile, TRACK_STREAM)
        for (uint32_t i = 0; i < track->lane_count; i++)
            widen_to_compute(profile, &track->lanes[i], start_ns, end_ns);
    if (*start_ns <= *end_ns)
        return;
    for (size_t i = 0; i < profile->devices.count; i++) {
        const struct lane *busy = &profile->devices.items[i].busy;
        *start_ns = MIN(*start_ns, lane_start(busy, 0));
        *end_ns = MAX(*end_ns, lane_end(busy, busy->count - 1));
    }
    if (*start_ns > *end_ns) {
        *start_ns = profile->start_ns;
        *end_ns = profile->end_ns;
    }
}

/* Takes the next number off a label's comma-separated list; an empty place is UNKNOWN. */
static int64_t next_number(const char **numbers)
{
    char *end = NULL;
    int64_t value = strtoll(*numbers, &end, 10);
    bool found = end != *numbers;
    *numbers = end + (*end == ',');
    return found && value >= 0 ? value : UNKNOWN;
}

int64_t work_bytes(const struct profile *profile, event_id work)
{
    const char *numbers = event_label(profile, work)->params;
    uint32_t detail = event_at(profile, work)->work.detail;
    if (name_is_compute(event_name(profile, work)))
        return UNKNOWN;
    return detail == BYTES_ELSEWHERE ? next_number(&numbers) : detail;
}

int64_t work_correlation(const struct profile *profile, event_id work)
{
    uint32_t correlation = event_at(profile, work)->work.correlation;
    return correlation && !profile->recording.invented_correlations ? correlation : UNKNOWN;
}

int64_t work_process(const struct profile *profile, event_id work)
{
    event_id launch = event_at(profile, work)->work.launch;
    return event_track(profile, launch == NONE ? work : launch)->key.process;
}

struct geometry work_geometry(const struct profile *profile, event_id work)
{
    bool is_kernel = event_name(profile, work)->kind == EVENT_KERNEL;
    const char *numbers = is_kernel ? event_label(profile, work)->params : "";
    uint32_t key = event_at(profile, work)->work.detail;
    struct geometry geometry;
    if (is_kernel && key && profile->details.geometry &&
        profile->details.geometry(profile->details.context, key, &geometry))
        return geometry;
    for (int axis = 0; axis < 3; axis++)
        geometry.grid[axis] = next_number(&numbers);
    for (int axis = 0; axis < 3; axis++)
        geometry.block[axis] = next_number(&numbers);
    geometry.registers = next_number(&numbers);
    geometry.shared_bytes = next_number(&numbers);
    return geometry;
}

void range_text(const struct profile *profile, event_id range, struct buffer *text)
{
    uint32_t key = event_at(profile, range)->range.text_key;
    if (!key || !profile->details.range_text ||
        !profile->details.range_text(profile->details.context, key, text))
        buffer_add(text, event_label(profile, range)->text);
}

bool profile_list_device(struct profile *profile, int64_t id, struct slice name, int major, int minor)
{
    const size_t most_devices = 4096, longest_name = 100;
    size_t index = 0;
    while (index < profile->listed_devices.count && profile->listed_devices.items[index].id != id)
        index++;
    if (index == most_devices)
        return true;
    if (index == profile->listed_devices.count &&
        !vector_push(&profile->listed_devices, (struct device){.id = id, .name = ""}))
        return false;

    struct device *device = &profile->listed_devices.items[index];
    if (name.length)
        device->name = arena_copy(&profile->arena, name.text, MIN(name.length, longest_name));
    if (major) {
        device->compute_major = major;
        device->compute_minor = minor;
    }
    profile->recording.on_jetson |= text_has_any(device->name, "Tegra Xavier Orin Thor");
    return true;
}

void profile_warn(struct profile *profile, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* A windowed load reads the file more than once. */
    for (size_t i = 0; i < profile->recording.warnings.count; i++)
        if (strcmp(profile->recording.warnings.items[i], text) == 0)
            return;
    if (!vector_push(&profile->recording.warnings, arena_copy(&profile->arena, text, strlen(text))))
        profile->arena.failed = true;
}

static void free_track(struct track *track)
{
    for (uint32_t i = 0; i < track->lane_count; i++)
        lane_free(&track->lanes[i]);
    free(track->lanes);
    free(track->lane_members);
    vector_free(&track->events);
}

void profile_free(struct profile *profile)
{
    if (profile->details.close)
        profile->details.close(profile->details.context);
    for (size_t i = 0; i < profile->tracks.count; i++)
        free_track(&profile->tracks.items[i]);
    for (size_t i = 0; i < profile->devices.count; i++) {
        lane_free(&profile->devices.items[i].busy);
        free(profile->devices.items[i].work);
        free(profile->devices.items[i].busy_ends);
    }
    vector_free(&profile->tracks);
    vector_free(&profile->devices);
    vector_free(&profile->listed_devices);
    vector_free(&profile->threads);
    vector_free(&profile->labels);
    vector_free(&profile->names);
    vector_free(&profile->runs);
    vector_free(&profile->recording.warnings);
    free(profile->launched);
    intern_free(&profile->label_texts);
    intern_free(&profile->name_texts);
    arena_free(&profile->arena);
    *profile = (struct profile){0};
}
