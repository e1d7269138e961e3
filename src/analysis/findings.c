/* The rules that turn an overview into advice. A rule speaks only when enough time is at stake. */
#include "overview.h"

#include "kprof/analysis/reports.h"
#include "kprof/base/sort.h"
#include "kprof/model/ownership.h"

enum { LEAST_PERCENT_AT_STAKE = 5, MANY_KERNELS = 20, ENOUGH_STEPS = 5 };

struct adviser {
    const struct analysis *analysis;
    const struct profile *profile;
    const struct overview *overview;
    struct arena *arena;
    struct finding *findings;
    size_t count;
};

static bool matters(const struct adviser *adviser, const struct stake *stake)
{
    int64_t whole_ns = stake->worst.kind == TARGET_EVENT
                           ? MAX(adviser->overview->window_ns, adviser->overview->gpu_ns)
                           : adviser->overview->window_ns;
    return stake->ns > 0 && percent_of(stake->ns, whole_ns) >= LEAST_PERCENT_AT_STAKE;
}

static struct finding *add(struct adviser *adviser, const struct stake *stake, struct finding finding)
{
    finding.count = stake->count;
    finding.at_stake_ns = stake->ns;
    finding.target = stake->worst;
    adviser->findings[adviser->count] = finding;
    return &adviser->findings[adviser->count++];
}

/* "12 gaps, the worst 35 ms in cudaMalloc" */
static const char *describe_gaps(const struct adviser *adviser, const struct stake *stake, enum cause cause)
{
    const struct profile *profile = adviser->profile;
    struct gap gap = gap_at(profile, adviser->analysis->gaps, stake->worst.id);
    struct explanation why = gap_explain(profile, &gap, &(uint32_t){NONE});
    why.cause = why.cause >= CAUSE_QUEUED ? why.cause : cause;
    event_id culprit = why.cause >= CAUSE_QUEUED ? NONE : gap_culprit(profile, &gap, &why);
    return arena_printf(adviser->arena, "%s gap%s; the worst costs %s %s %.80s",
                        format_count(stake->count).text, plural(stake->count),
                        format_time(stake->worst_ns).text,
                        culprit == NONE       ? "before"
                        : cause == CAUSE_SYNC ? "after"
                                              : "in",
                        event_name(profile, culprit == NONE ? gap.after : culprit)->short_text);
}

static void add_gap_finding(struct adviser *adviser, const struct stake *stake, enum cause cause,
                            struct finding finding)
{
    if (!matters(adviser, stake))
        return;
    finding.unit = "gaps";
    finding.evidence =
        arena_printf(adviser->arena, "%s %s.", finding.evidence, describe_gaps(adviser, stake, cause));
    add(adviser, stake, finding);
}

static void advise_on_launches(struct adviser *adviser)
{
    const struct overview *overview = adviser->overview;
    bool is_graph = overview->steps->count && strcmp(overview->steps->source, "graph launch") == 0;
    const char *advice = is_graph ? "Fuse small kernels or use a larger batch."
                                  : "Launch less often: use a larger batch, fuse ops (TensorRT, "
                                    "torch.compile), or replay the step as a CUDA graph.";
    if (overview->tiny_kernels.count < MANY_KERNELS ||
        overview->tiny_kernels.count * 2 <= overview->kernels) {
        add_gap_finding(adviser, &overview->launch_gaps, CAUSE_LAUNCH,
                        (struct finding){"slow-launches", "The GPU waits for launches",
                                         .evidence = "The next launch is still under way in",
                                         .advice = advice});
    } else if (matters(adviser, &overview->launch_gaps)) {
        struct finding *finding =
            add(adviser, &overview->launch_gaps,
                (struct finding){"tiny-kernels", "Many tiny kernels", .unit = "kernels", .advice = advice});
        finding->count = overview->tiny_kernels.count;
        finding->target = (struct target){TARGET_REPORT, REPORT_KERNELS, NONE, false};
        finding->evidence = arena_printf(
            adviser->arena, "%s of %s kernels run for under %s, and the GPU waits between launches.",
            format_count(finding->count).text, format_count(overview->kernels).text,
            format_instant(TINY_KERNEL_NS, MICROSECOND).text);
    }
}

static void advise_on_gaps(struct adviser *adviser)
{
    const struct overview *overview = adviser->overview;
    bool has_steps = overview->steps->median != NONE;
    advise_on_launches(adviser);
    add_gap_finding(
        adviser, &overview->host_gaps, CAUSE_HOST,
        (struct finding){"host-code", "The GPU waits for the program's own code",
                         .evidence = "The launching thread makes no CUDA call during",
                         .advice =
                             "Move input, decoding and post-processing to other threads or to the GPU. If "
                             "the program waits for a camera or display, the GPU simply has time to spare."});
    add_gap_finding(
        adviser, &overview->syncs, CAUSE_SYNC,
        (struct finding){"blocking-syncs", "Blocking syncs drain the GPU",
                         .evidence = "The host waits for the GPU and only then prepares more work, in",
                         .advice = "Queue the next work before waiting. In PyTorch, look for .item(), .cpu() "
                                   "and printed tensors."});
    add_gap_finding(
        adviser, &overview->allocations, CAUSE_ALLOC,
        (struct finding){has_steps ? "allocation-in-steps" : "allocation",
                         has_steps ? "Memory is allocated while steps run" : "The GPU waits for allocations",
                         .evidence = "Allocating or freeing holds up the GPU in",
                         .advice = "Allocate buffers once and reuse them, and keep input shapes fixed."});
    add_gap_finding(
        adviser, &overview->api_gaps, CAUSE_API,
        (struct finding){"slow-calls", "The GPU waits for other CUDA calls",
                         .evidence = "The launching thread is busy in the driver during",
                         .advice =
                             "Create streams, events, handles and modules once, before the work begins."});
    add_gap_finding(
        adviser, &overview->queue_gaps, CAUSE_QUEUED,
        (struct finding){
            "queued-work", "Launched work waits its turn",
            .evidence = "Work was launched in time but did not start, in",
            .advice = "Look for waits on events or other GPUs, and for other processes that use this GPU."});
    add_gap_finding(adviser, &overview->profiler, CAUSE_PROFILER,
                    (struct finding){"profiler-overhead", "The profiler itself stalls the GPU",
                                     .evidence = "The profiler's own work shows in",
                                     .advice = "This time is not there in a normal run. Trace less (-t "
                                               "cuda,nvtx -s none), or skip the start-up."});
    add_gap_finding(
        adviser, &overview->dla, CAUSE_HOST,
        (struct finding){
            "dla-active", "The GPU idles while the DLA works", .evidence = "The DLA is active during",
            .advice = "Overlap them: give the DLA the next frame while the GPU finishes this one."});
}

static struct finding *add_work_finding(struct adviser *adviser, const struct stake *stake,
                                        struct finding finding)
{
    if (!matters(adviser, stake))
        return NULL;
    event_id worst = stake->worst.event, owner = work_owner(adviser->profile, worst);
    finding.evidence =
        arena_printf(adviser->arena, "%s %s; the longest takes %s %s %.80s.", format_count(stake->count).text,
                     finding.evidence, format_time(stake->worst_ns).text, owner == NONE ? "as" : "in",
                     event_name(adviser->profile, owner == NONE ? worst : owner)->short_text);
    return add(adviser, stake, finding);
}

static void advise_on_work(struct adviser *adviser)
{
    static const char shared_memory[] = "On a Jetson the CPU and GPU share memory: use mapped "
                                        "(cudaHostAllocMapped) or managed buffers, and do not copy at all.";
    const struct overview *overview = adviser->overview;
    bool on_jetson = adviser->profile->recording.on_jetson;
    add_work_finding(adviser, &overview->pageable_copies,
                     (struct finding){"pageable-copies", "Copies use pageable memory", .unit = "copies",
                                      .evidence = "copies go through pageable memory, which blocks the host",
                                      .advice = on_jetson
                                                    ? shared_memory
                                                    : "Use pinned memory (cudaHostAlloc, pin_memory=True) "
                                                      "and asynchronous copies (non_blocking=True)."});
    add_work_finding(
        adviser, &overview->blocking_copies,
        (struct finding){
            "synchronous-copies", "Copies block the host", .unit = "copies",
            .evidence = "copies are synchronous",
            .advice = on_jetson ? shared_memory
                                : "Use cudaMemcpyAsync on another stream, so that copies overlap kernels."});
    if (on_jetson)
        add_work_finding(adviser, &overview->host_copies,
                         (struct finding){"needless-copies", "Data is copied within shared memory",
                                          .unit = "copies", .evidence = "copies run between host and device",
                                          .advice = shared_memory});
    add_work_finding(
        adviser, &overview->reformats,
        (struct finding){"reformat-layers", "TensorRT reformats tensors between layers", .unit = "runs",
                         .evidence = "runs only convert a layout or precision",
                         .advice = "Keep neighbouring layers in one precision, and match the input and "
                                   "output formats (trtexec --inputIOFormats, --outputIOFormats)."});
    struct finding *missed = add_work_finding(
        adviser, &overview->missed_tensor_cores,
        (struct finding){"missed-tensor-cores", "Matrix math misses the Tensor Cores", .unit = "runs",
                         .evidence =
                             "matrix multiplies and convolutions do without them, going by kernel name",
                         .advice = "Use FP16 or INT8 (torch.autocast, trtexec --fp16), with channel counts "
                                   "that are multiples of 8."});
    if (missed)
        missed->target = (struct target){TARGET_REPORT, REPORT_TENSOR_CORES, NONE, false};
}

static void advise_on_steps(struct adviser *adviser)
{
    const struct steps *steps = adviser->overview->steps;
    struct stake slow = {.worst = {TARGET_STEP, steps->slowest, NONE, false}};
    for (uint32_t i = steps->warm_up; i < steps->count && steps->median != NONE; i++) {
        int64_t excess_ns = step_duration(&steps->all[i]) - steps->median_ns;
        slow.count += excess_ns > steps->median_ns;
        slow.ns += excess_ns > steps->median_ns ? MIN(excess_ns, adviser->overview->window_ns - slow.ns) : 0;
    }
    if (steps->count < ENOUGH_STEPS || !matters(adviser, &slow))
        return;
    add(adviser, &slow,
        (struct finding){"slow-steps", "Some steps take far longer than the rest", .unit = "steps",
                         .evidence = arena_printf(
                             adviser->arena, "%s of %s take over twice the median of %s; step %u takes %s.",
                             format_count(slow.count).text, format_count(steps->count).text,
                             format_time(steps->median_ns).text, steps->slowest + 1,
                             format_time(step_duration(&steps->all[steps->slowest])).text),
                         .advice = "Compare it with the median step, in the Steps view."});
}

static bool has_more_at_stake(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct finding *)a)->at_stake_ns > ((const struct finding *)b)->at_stake_ns;
}

size_t make_findings(const struct analysis *analysis, const struct overview *overview, struct arena *arena,
                     struct finding findings[MAX_FINDINGS])
{
    struct adviser adviser = {analysis, analysis->profile, overview, arena, findings, 0};
    advise_on_gaps(&adviser);
    advise_on_work(&adviser);
    if (overview->covers_steps)
        advise_on_steps(&adviser);
    arena->failed |= !sort_array(findings, adviser.count, sizeof *findings, has_more_at_stake, NULL);
    return adviser.count;
}
