#include "overview.h"

#include "kprof/analysis/doctor.h"
#include "kprof/analysis/ledger.h"
#include "kprof/analysis/reports.h"
#include "kprof/analysis/tensor_cores.h"

enum { KIND, KEY, VALUE, UNIT, AT_STAKE, ADVICE, HEADING, BODY };

static const struct column columns[] = {
    {"kind", NULL, COLUMN_TEXT, 0},        {"key", NULL, COLUMN_TEXT, 0},
    {"value", NULL, COLUMN_TEXT, 0},       {"unit", NULL, COLUMN_TEXT, 0},
    {"at_stake_ns", NULL, COLUMN_TIME, 0}, {"advice", NULL, COLUMN_TEXT, 0},
    {NULL, "", COLUMN_HEADING, 0},         {NULL, "", COLUMN_BODY, 0},
};

enum { MAX_FACTS = 32, MAX_ROWS = MAX_FACTS + MAX_FINDINGS + MAX_DIAGNOSIS_ENTRIES };

/* People see only the rows with a heading. A fact's heading may speak for the facts after it too. */
struct entry {
    const char *kind, *key;
    struct cell value;
    const char *unit, *advice, *heading, *body;
    int64_t at_stake_ns;
    struct target target;
};

struct summary {
    struct table *table;
    struct arena *arena;
    struct entry *entries;
    struct overview overview;
};

static struct cell summary_cell(struct table *table, uint32_t row, int column)
{
    const struct entry *entry = (const struct entry *)table->data + row;
    switch (column) {
    case KIND: return cell_text(entry->kind);
    case KEY: return cell_text(entry->key);
    case VALUE: return entry->value;
    case UNIT: return cell_text(entry->unit);
    case AT_STAKE: return cell_integer(entry->at_stake_ns ? entry->at_stake_ns : UNKNOWN);
    case ADVICE: return cell_text(entry->advice);
    case HEADING: return cell_text(entry->heading);
    default: return cell_text(entry->body);
    }
}

static struct target summary_target(const struct table *table, uint32_t row)
{
    return ((const struct entry *)table->data)[row].target;
}

static struct entry *add(struct summary *summary, const char *kind, const char *key, struct cell value,
                         const char *unit)
{
    struct entry *entry = &summary->entries[summary->table->row_count++];
    *entry = (struct entry){
        .kind = kind, .key = key, .value = value, .unit = unit, .target = {TARGET_NONE, NONE, NONE, false}};
    return entry;
}

static struct entry *add_time(struct summary *summary, const char *key, int64_t ns)
{
    return add(summary, "fact", key, cell_integer(ns), "ns");
}

static void show(struct summary *summary, struct entry *entry, const char *title, enum report_id evidence)
{
    entry->heading = arena_printf(summary->arena, "%-10s%s", title, buffer_text(&summary->table->text));
    if (evidence != REPORT_SUMMARY)
        entry->target = (struct target){TARGET_REPORT, evidence, NONE, false};
}

static void add_verdict(struct summary *summary)
{
    const struct overview *overview = &summary->overview;
    const struct {
        const char *key, *title, *meaning;
        int64_t ns;
        enum report_id evidence;
    } verdicts[] = {
        {"gpu-bound", "GPU-bound", "kernels run", overview->compute_ns, REPORT_KERNELS},
        {"launch-bound", "Launch-bound", "the GPU waits for the next launch", overview->launching_ns,
         REPORT_IDLE},
        {"copy-bound", "Copy-bound", "the GPU only copies, or waits on a copy,", overview->copying_ns,
         REPORT_COPIES},
        {"host-bound", "Waiting on the host", "the GPU has nothing to run", overview->waiting_ns,
         REPORT_IDLE},
    };
    size_t best = 0;
    for (size_t i = 1; i < COUNT_OF(verdicts); i++)
        best = verdicts[i].ns > verdicts[best].ns ? i : best;
    /* A GPU that idles for most of the time is not the bottleneck, however the idle time divides. */
    if (best == 0 && overview->compute_ns < overview->window_ns / 2)
        for (size_t i = best = 1; i < COUNT_OF(verdicts); i++)
            best = verdicts[i].ns > verdicts[best].ns ? i : best;

    const char *window = summary->table->scope->members ? "in the chosen part"
                         : !overview->covers_steps      ? "from the first kernel to the last"
                         : overview->steps->count == 1  ? "that the step takes"
                         : overview->steps->warm_up     ? "of steps after warm-up"
                                                        : "of steps";
    struct entry *entry = add(summary, "fact", "verdict", cell_text(verdicts[best].key), NULL);
    entry->body = arena_printf(summary->arena, "For %s of the %s %s%s, %s.",
                               format_share(verdicts[best].ns, overview->window_ns).text,
                               format_time(overview->window_ns).text, window,
                               summary->table->profile->devices.count > 1 ? " (added up over the GPUs)" : "",
                               verdicts[best].meaning);
    entry->heading = verdicts[best].title;
    entry->advice = arena_printf(summary->arena, "%s. %s", entry->heading, entry->body);
    entry->target = (struct target){TARGET_REPORT, verdicts[best].evidence, NONE, false};
}

static void add_recording(struct summary *summary)
{
    const struct profile *profile = summary->table->profile;
    const struct recording *recording = &profile->recording;
    const struct device *device = profile->devices.items;
    struct buffer *text = table_text(summary->table);
    if (profile->devices.count > 1)
        buffer_printf(text, "%zu x ", profile->devices.count);
    buffer_add(text, *device->name ? device->name : "GPU, not named in the file");
    if (device->compute_major)
        buffer_printf(text, ", compute capability %d.%d", device->compute_major, device->compute_minor);
    show(summary, add(summary, "fact", "device", cell_text(device->name), NULL), "Device", REPORT_SUMMARY);
    add(summary, "fact", "devices", cell_integer((int64_t)profile->devices.count), "GPUs");

    const char *tool =
        recording->is_demo
            ? "synthetic demo"
            : arena_printf(summary->arena, "%s%s%s", format_name(recording->format),
                           recording->version ? " " : "", recording->version ? recording->version : "");
    buffer_printf(table_text(summary->table), "%s, %s long", tool,
                  format_time(profile->end_ns - profile->start_ns).text);
    show(summary, add(summary, "fact", "tool", cell_text(tool), NULL), "Recording", REPORT_DOCTOR);
    add_time(summary, "duration", profile->end_ns - profile->start_ns);
}

static void add_work(struct summary *summary)
{
    const struct profile *profile = summary->table->profile;
    struct totals all = {0};
    FOR_EACH_TRACK (stream, profile, TRACK_STREAM)
        FOR_EACH_EVENT (work, stream)
            if (scope_has(summary->table->scope, work))
                totals_add_work(&all, profile, work);

    struct buffer *text = table_text(summary->table);
    buffer_printf(text, "%s: %s kernel%s %s", format_time(all.gpu_ns).text, format_count(all.kernels).text,
                  plural(all.kernels), format_time(all.kernel_ns).text);
    if (all.compute_ns > all.kernel_ns)
        buffer_printf(text, ", graphs %s", format_time(all.compute_ns - all.kernel_ns).text);
    if (all.gpu_ns > all.compute_ns)
        buffer_printf(text, ", copies %s", format_time(all.gpu_ns - all.compute_ns).text);
    show(summary, add_time(summary, "gpu_time", all.gpu_ns), "GPU time", REPORT_KERNELS);
    add(summary, "fact", "kernels", cell_integer(all.kernels), "runs");
    add_time(summary, "kernel_time", all.kernel_ns);
    add_time(summary, "graph_time", all.compute_ns - all.kernel_ns);
    add_time(summary, "copy_time", all.gpu_ns - all.compute_ns);

    struct entry *tensor = add_time(summary, "tensor_core_time", all.tensor_ns);
    buffer_printf(table_text(summary->table), "%s of kernel time is on Tensor Cores, going by name",
                  format_share(all.tensor_ns, all.kernel_ns).text);
    if (any_tensor_cores(profile) && all.kernels)
        show(summary, tensor, "Tensor", REPORT_TENSOR_CORES);
}

static void add_time_split(struct summary *summary)
{
    const struct overview *overview = &summary->overview;
    int64_t whole_ns = overview->window_ns;
    buffer_printf(table_text(summary->table), "kernels %s, copies %s, launch gaps %s, other waits %s",
                  format_share(overview->compute_ns, whole_ns).text,
                  format_share(overview->copying_ns, whole_ns).text,
                  format_share(overview->launching_ns, whole_ns).text,
                  format_share(overview->waiting_ns, whole_ns).text);
    show(summary, add_time(summary, "window", whole_ns), "Time split", REPORT_IDLE);
    add_time(summary, "window_busy", overview->busy_ns);
    add_time(summary, "window_compute", overview->compute_ns);
    add_time(summary, "window_copying", overview->copying_ns);
    add_time(summary, "window_launching", overview->launching_ns);
    add_time(summary, "window_waiting", overview->waiting_ns);

    const struct steps *steps = overview->steps;
    struct entry *count = add(summary, "fact", "steps", cell_integer(steps->count), "steps");
    if (steps->median == NONE)
        return;
    steps_add_summary(table_text(summary->table), steps);
    show(summary, count, "Steps", REPORT_STEPS);
    add_time(summary, "step_median", steps->median_ns);
    add_time(summary, "step_p95", steps->p95_ns);
    add(summary, "fact", "steps_per_second",
        steps->per_second > 0 ? cell_decimal(steps->per_second) : cell_unknown(), "1/s");
}

static void add_findings(struct summary *summary)
{
    struct finding findings[MAX_FINDINGS];
    size_t count = make_findings(summary->table->analysis, &summary->overview, summary->arena, findings);
    for (const struct finding *finding = findings; finding < findings + count; finding++) {
        struct entry *entry =
            add(summary, "finding", finding->key, cell_integer(finding->count), finding->unit);
        entry->at_stake_ns = finding->at_stake_ns;
        entry->advice = arena_printf(summary->arena, "%s %s", finding->evidence, finding->advice);
        entry->heading = arena_printf(summary->arena, "%d. %s: %s at stake", (int)(finding - findings) + 1,
                                      finding->title, format_time(finding->at_stake_ns).text);
        entry->body = arena_printf(summary->arena, "%s\nTry: %s", finding->evidence, finding->advice);
        entry->target = finding->target;
    }
    if (count == 0) {
        struct entry *entry = add(summary, "fact", "findings", cell_integer(0), "findings");
        entry->heading = "No findings";
        entry->body =
            "None of the usual problems costs 5% of the time. To go faster, start from the costliest kernel.";
        entry->target = (struct target){TARGET_REPORT, REPORT_KERNELS, NONE, false};
    }
}

static bool add_caveats(struct summary *summary)
{
    const struct diagnosis *diagnosis = diagnose(summary->table->profile, summary->arena);
    for (size_t i = 0; diagnosis && i < diagnosis->count; i++) {
        const struct diagnosis_entry *caveat = &diagnosis->entries[i];
        if (strcmp(caveat->finding, "healthy") == 0)
            continue;
        struct entry *entry = add(summary, "fact", caveat->finding, cell_text(caveat->evidence), NULL);
        entry->advice = caveat->advice;
        entry->heading = arena_printf(summary->arena, "Note: %s", caveat->title);
        entry->body = arena_printf(summary->arena, "%s\n%s", caveat->evidence, caveat->advice);
        entry->target = (struct target){TARGET_REPORT, REPORT_DOCTOR, NONE, false};
    }
    return diagnosis != NULL;
}

bool build_summary(struct table *table)
{
    struct summary summary = {.table = table,
                              .arena = &table->arena,
                              .entries = arena_array(&table->arena, MAX_ROWS, sizeof(struct entry))};
    table_set_columns(table, columns);
    table->data = summary.entries;
    table->cell = summary_cell;
    table->target = summary_target;
    if (!summary.entries || !take_overview(table->analysis, table->scope, &summary.overview))
        return false;
    if (table->profile->devices.count == 0 || (table->scope->members && summary.overview.window_ns == 0))
        return true;
    add_verdict(&summary);
    add_recording(&summary);
    add_work(&summary);
    add_time_split(&summary);
    add_findings(&summary);
    return add_caveats(&summary);
}
