/* Links work to its launch, and lists all work in launch order.
 *
 * Correlation IDs nearly always rise with time, on a thread and on a stream alike. So a sorted array that is
 * searched from the last hit beats a hash table, and stays O(n log n) when they do not. */
#include "finish.h"

#include "kprof/base/sort.h"

struct call_index {
    VECTOR(int64_t) entries; /* correlation above event ID, so that they sort as numbers */
    int64_t wanted;
};

/* A launch run in the making. */
struct chain {
    int64_t end_ns;
    uint32_t size;
};

struct chains {
    VECTOR(struct chain) all; /* their ends fall */
    int64_t wanted_end_ns;
};

static int64_t entry_for(uint32_t correlation, event_id call)
{
    return (int64_t)correlation << 31 | call;
}

static bool index_calls(const struct profile *profile, int64_t process, struct call_index *index)
{
    index->entries.count = 0;
    FOR_EACH_TRACK (track, profile, TRACK_CUDA) {
        if (process != UNKNOWN && track->key.process != UNKNOWN && track->key.process != process)
            continue;
        if (!vector_reserve(&index->entries, index->entries.count + track->events.count))
            return false;
        for (uint32_t i = 0; i < track->events.count; i++)
            if (track->events.items[i].call.correlation)
                index->entries.items[index->entries.count++] =
                    entry_for(track->events.items[i].call.correlation, track->first + i);
    }
    return sort_integers(index->entries.items, index->entries.count);
}

static bool reaches_entry(uint32_t position, const void *context)
{
    const struct call_index *index = context;
    return index->entries.items[position] >= index->wanted;
}

/* Leaves the amount of each call's work in call.launched. */
static void link_stream(struct profile *profile, const struct track *stream, struct call_index *index)
{
    uint32_t count = (uint32_t)index->entries.count, position = 0;
    for (size_t i = 0; i < stream->events.count; i++) {
        struct event *work = &stream->events.items[i];
        index->wanted = entry_for(work->work.correlation, 0);
        position = search_first(0, count, position, reaches_entry, index);
        work->work.launch = NONE;
        if (position < count && index->entries.items[position] >> 31 == work->work.correlation) {
            work->work.launch = (event_id)(index->entries.items[position] & INT32_MAX);
            event_in_pages(profile->pages, work->work.launch)->call.launched++;
            profile->launched_count++;
        }
    }
}

static bool link_processes(struct profile *profile)
{
    struct numbering processes = {0};
    struct call_index index = {0};
    bool ok = true;
    FOR_EACH_TRACK (stream, profile, TRACK_STREAM)
        ok = ok && numbering_add(&processes, (uint64_t)stream->key.process) != NONE;
    for (size_t i = 0; ok && i < processes.keys.count; i++) {
        int64_t process = (int64_t)processes.keys.items[i];
        ok = index_calls(profile, process, &index);
        FOR_EACH_TRACK (stream, profile, TRACK_STREAM)
            if (ok && stream->key.process == process)
                link_stream(profile, stream, &index);
    }
    numbering_free(&processes);
    vector_free(&index.entries);
    return ok;
}

static bool ends_in_time(uint32_t index, const void *context)
{
    const struct chains *chains = context;
    return chains->all.items[index].end_ns <= chains->wanted_end_ns;
}

/* Puts a launch on the first chain whose ends still rise with it. */
static struct chain *join_chain(struct chains *chains, const struct event *launch)
{
    chains->wanted_end_ns = launch->end_ns;
    uint32_t index = search_first(0, (uint32_t)chains->all.count, 0, ends_in_time, chains);
    if (index == chains->all.count && !vector_push(&chains->all, (struct chain){0}))
        return NULL;
    struct chain *chain = &chains->all.items[index];
    chain->end_ns = launch->end_ns;
    chain->size += launch->call.launched;
    return chain;
}

/* Makes the thread's runs, and turns call.launched into the end of the call's place in them. The first
 * pass measures the chains; the second deals the same launches again, with each chain at its place. */
static bool place_launches(struct profile *profile, const struct track *calls, uint32_t *placed)
{
    struct chains chains = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < calls->events.count; i++)
        ok = !calls->events.items[i].call.launched || join_chain(&chains, &calls->events.items[i]);
    for (size_t i = 0; ok && i < chains.all.count; i++) {
        struct launch_run run = {calls->group, {*placed, *placed + chains.all.items[i].size}};
        chains.all.items[i] = (struct chain){INT64_MIN, *placed};
        *placed = run.span.end;
        ok = vector_push(&profile->runs, run);
    }
    for (size_t i = 0; ok && i < calls->events.count; i++) {
        struct event *call = &calls->events.items[i];
        const struct chain *chain = call->call.launched ? join_chain(&chains, call) : NULL;
        call->call.launched = chain ? chain->size : NONE;
    }
    vector_free(&chains.all);
    return ok;
}

static bool make_runs(struct profile *profile)
{
    struct thread *threads = profile->threads.items;
    uint32_t placed = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        threads[i].runs.first = (uint32_t)profile->runs.count;
        if (threads[i].tracks[TRACK_CUDA] && !place_launches(profile, threads[i].tracks[TRACK_CUDA], &placed))
            return false;
        threads[i].runs.end = (uint32_t)profile->runs.count;
    }
    for (size_t first = 0, end = 0; first < profile->threads.count; first = end) {
        while (end < profile->threads.count && threads[end].process == threads[first].process)
            end++;
        for (size_t i = first; i < end; i++)
            threads[i].process_runs =
                (struct index_span){threads[first].runs.first, threads[end - 1].runs.end};
    }
    return true;
}

bool link_work(struct profile *profile)
{
    if (!link_processes(profile) || !make_runs(profile))
        return false;
    profile->launched = array_new(profile->launched_count, sizeof *profile->launched);
    if (!profile->launched)
        return false;

    /* Filling from the back leaves each call.launched at the start of its work. */
    for (size_t t = profile->tracks.count; t-- > 0;) {
        const struct track *track = &profile->tracks.items[t];
        for (size_t i = track->key.kind == TRACK_STREAM ? track->events.count : 0; i-- > 0;) {
            event_id launch = track->events.items[i].work.launch;
            if (launch != NONE)
                profile->launched[--event_in_pages(profile->pages, launch)->call.launched] =
                    track->first + (uint32_t)i;
        }
    }
    return true;
}
