#include "overview.h"

#include "kprof/analysis/tensor_cores.h"
#include "kprof/model/ownership.h"

/* Shorter gaps take their whole length to their main cause, which saves splitting millions of them. */
#define WORTH_SPLITTING_NS (20 * MICROSECOND)

/* A longer wait for work that was launched in time is a dependency, not the cost of starting it. */
#define LAUNCH_LATENCY_NS (20 * MICROSECOND)

enum name_fact { IS_PAGEABLE = 1, CROSSES_TO_HOST = 2, IS_BLOCKING = 4, IS_REFORMAT = 8 };

struct survey {
    struct overview *overview;
    const struct profile *profile;
    const struct scope *scope;
    const struct gaps *gaps;
    const uint8_t *facts; /* by name */
    int64_t from_ns, to_ns;
    bool may_use_dla;
};

static void raise_stake(struct stake *stake, int64_t ns, enum target_kind kind, uint32_t id, event_id event)
{
    if (ns <= 0)
        return;
    stake->ns += ns;
    stake->count++;
    if (ns > stake->worst_ns) {
        stake->worst_ns = ns;
        stake->worst = (struct target){kind, id, event, false};
    }
}

static uint8_t facts_of(const struct name *name)
{
    const char *text = name->text;
    if (name->kind == EVENT_COPY)
        return (uint8_t)((strstr(text, "pageable") ? IS_PAGEABLE : 0) |
                         (text_has_any(text, "HtoD DtoH") ? CROSSES_TO_HOST : 0));
    if (name->kind == EVENT_CALL)
        return strstr(text, "Memcpy") && !strstr(text, "Async") ? IS_BLOCKING : 0;
    return name->kind == EVENT_RANGE &&
                   (text_starts(text, "Reformatting CopyNode") || strstr(text, "put reformatter"))
               ? IS_REFORMAT
               : 0;
}

static uint8_t facts_at(const struct survey *survey, event_id id)
{
    return id == NONE ? 0 : survey->facts[event_label(survey->profile, id)->name];
}

static void survey_work(const struct survey *survey, event_id work, bool has_cores)
{
    struct overview *overview = survey->overview;
    const struct name *name = event_name(survey->profile, work);
    const struct event *event = event_at(survey->profile, work);
    int64_t ns = event_duration(event);
    uint8_t facts = facts_at(survey, work);
    overview->gpu_ns += ns;
    overview->kernels += name->kind == EVENT_KERNEL;
    if (name->kind == EVENT_KERNEL && ns < TINY_KERNEL_NS)
        raise_stake(&overview->tiny_kernels, MAX(ns, 1), TARGET_EVENT, work, work);
    if (has_cores && misses_tensor_cores(name))
        raise_stake(&overview->missed_tensor_cores, ns, TARGET_EVENT, work, work);
    if (facts_at(survey, work_owner(survey->profile, work)) & IS_REFORMAT)
        raise_stake(&overview->reformats, ns, TARGET_EVENT, work, work);

    if (facts & IS_PAGEABLE)
        raise_stake(&overview->pageable_copies, ns, TARGET_EVENT, work, work);
    else if (facts & CROSSES_TO_HOST)
        raise_stake(facts_at(survey, event->work.launch) & IS_BLOCKING ? &overview->blocking_copies
                                                                       : &overview->host_copies,
                    ns, TARGET_EVENT, work, work);
}

/* Returns the time in the window when a kernel or graph ran. */
static int64_t survey_device(const struct survey *survey, const struct device *device)
{
    const struct profile *profile = survey->profile;
    bool has_cores = has_tensor_cores(profile, device);
    int64_t compute_ns = 0, until_ns = survey->from_ns;
    for (uint32_t i = 0; i < device->work_count; i++) {
        event_id work = device->work[i];
        const struct event *event = event_at(profile, work);
        if (event->start_ns > survey->to_ns)
            break;
        if (event->start_ns >= survey->from_ns && scope_has(survey->scope, work))
            survey_work(survey, work, has_cores);
        int64_t end_ns = MIN(event->end_ns, survey->to_ns);
        if (end_ns > until_ns && name_is_compute(event_name(profile, work))) {
            compute_ns += end_ns - MAX(event->start_ns, until_ns);
            until_ns = end_ns;
        }
    }
    return compute_ns;
}

/* Had the thread not blocked, it could have prepared the next work for as long as it waited. */
static int64_t cost_of_sync(const struct profile *profile, const struct gap *gap,
                            const struct explanation *explanation)
{
    event_id sync = explanation->culprits[CAUSE_SYNC];
    return sync == NONE ? 0 : MIN(event_duration(event_at(profile, sync)), gap_duration(gap));
}

static void survey_gap(const struct survey *survey, uint32_t index, const struct gap *gap, int64_t ns,
                       uint32_t *hint)
{
    struct overview *overview = survey->overview;
    enum cause cause = survey->gaps->causes[index];
    bool is_dispatch = cause == CAUSE_LAUNCH || (cause == CAUSE_QUEUED && ns < LAUNCH_LATENCY_NS) ||
                       ((cause == CAUSE_HOST || cause == CAUSE_API) && ns < DISPATCH_NS);
    *(cause == CAUSE_COPY ? &overview->copying_ns
      : is_dispatch       ? &overview->launching_ns
                          : &overview->waiting_ns) += ns;

    struct explanation why = {.cause = cause, .culprits = {[CAUSE_SYNC] = NONE}};
    why.shares_ns[cause] = ns;
    if (ns >= WORTH_SPLITTING_NS && ns == gap_duration(gap))
        why = gap_explain(survey->profile, gap, hint);
    if (is_dispatch)
        raise_stake(&overview->launch_gaps, ns, TARGET_GAP, index, gap->after);
    else if (cause == CAUSE_HOST)
        raise_stake(&overview->host_gaps, why.shares_ns[cause], TARGET_GAP, index, gap->after);
    else if (cause == CAUSE_API || cause == CAUSE_QUEUED)
        raise_stake(cause == CAUSE_API ? &overview->api_gaps : &overview->queue_gaps, why.shares_ns[cause],
                    TARGET_GAP, index, gap->after);
    raise_stake(&overview->syncs, cost_of_sync(survey->profile, gap, &why), TARGET_GAP, index, gap->after);
    raise_stake(&overview->allocations, why.shares_ns[CAUSE_ALLOC], TARGET_GAP, index, gap->after);
    raise_stake(&overview->profiler, why.shares_ns[CAUSE_PROFILER], TARGET_GAP, index, gap->after);
    if (survey->may_use_dla)
        raise_stake(&overview->dla, dla_active_ns(survey->profile, gap->start_ns, gap->start_ns + ns),
                    TARGET_GAP, index, gap->after);
}

static void survey_time(struct survey *survey)
{
    const struct profile *profile = survey->profile;
    struct overview *overview = survey->overview;
    for (size_t i = 0; i < profile->devices.count; i++) {
        int64_t busy_ns = lane_busy(&profile->devices.items[i].busy, survey->from_ns, survey->to_ns);
        int64_t compute_ns = survey_device(survey, &profile->devices.items[i]);
        overview->busy_ns += busy_ns;
        overview->compute_ns += compute_ns;
        overview->copying_ns += busy_ns - compute_ns;
    }
    for (uint32_t i = 0, hint = NONE; i < survey->gaps->count && !profile->recording.metrics_run; i++) {
        struct gap gap = gap_at(profile, survey->gaps, i);
        int64_t ns = MIN(gap.end_ns, survey->to_ns) - MAX(gap.start_ns, survey->from_ns);
        if (ns > 0)
            survey_gap(survey, i, &gap, ns, &hint);
    }
    overview->window_ns =
        overview->compute_ns + overview->copying_ns + overview->launching_ns + overview->waiting_ns;
}

bool take_overview(struct analysis *analysis, const struct scope *scope, struct overview *overview)
{
    const struct profile *profile = analysis->profile;
    *overview = (struct overview){.steps = analysis_steps(analysis)};
    uint8_t *facts = array_new(profile->names.count, 1);
    struct survey survey = {overview, profile,        scope,        analysis_gaps(analysis),
                            facts,    scope->from_ns, scope->to_ns, profile_may_use_dla(profile)};
    bool ok = overview->steps && survey.gaps && facts;
    for (size_t i = 0; ok && i < profile->names.count; i++)
        facts[i] = facts_of(&profile->names.items[i]);
    if (ok && !scope->members && overview->steps->median != NONE) {
        overview->covers_steps = true;
        survey.from_ns = overview->steps->from_ns;
        survey.to_ns = overview->steps->to_ns;
    } else if (ok && !scope->members) {
        profile_compute_span(profile, &survey.from_ns, &survey.to_ns);
    }
    if (ok && survey.from_ns <= survey.to_ns)
        survey_time(&survey);
    free(facts);
    return ok;
}
