#include "kprof/cli/options.h"

#include "kprof/base/system.h"
#include "kprof/base/units.h"

#include <getopt.h>
#include <math.h>

enum option_id {
    DEMO,
    REPORT,
    FORMAT,
    TOP,
    FROM,
    TO,
    OP,
    DEVICE,
    STEP,
    DIFF,
    FAIL_OVER,
    EXPORT,
    THEME,
    ASCII,
    KEYS,
    SCREEN,
    HELP,
    VERSION,
    OPTIONS
};
enum { MAX_SCREEN_SIZE = 2000, FIRST_OPTION_CODE = 256 };

static const struct {
    const char *name, *argument, *help;
} known[OPTIONS] = {
    [DEMO] = {"demo", NULL, "use a built-in synthetic profile instead of FILE"},
    [REPORT] = {"report", "NAME", "print a report and exit"},
    [FORMAT] = {"format", "FORMAT", "text (the default), csv or json"},
    [TOP] = {"top", "N", "rows to print; by default 20 for text, all otherwise"},
    [FROM] = {"from", "TIME", "load only events that touch the window from here"},
    [TO] = {"to", "TIME", "... to here; times are like 1.5s, 200ms or 40us"},
    [OP] = {"op", "PATTERN", "only work under ops that contain PATTERN (smart case)"},
    [DEVICE] = {"device", "N", "only work on this GPU"},
    [STEP] = {"step", "PATTERN", "the op that marks a step"},
    [DIFF] = {"diff", "BASE", "compare FILE with the profile BASE"},
    [FAIL_OVER] = {"fail-over", "PERCENT", "with --diff, exit 4 if GPU time grew by more"},
    [EXPORT] = {"export", "OUT", "write a Chrome trace for Perfetto (.json or .json.gz)"},
    [THEME] = {"theme", "NAME|FILE", "dark, light, colour-blind-safe, mono or a theme file"},
    [ASCII] = {"ascii", NULL, "draw with ASCII characters only"},
    [KEYS] = {"keys", "KEYS", "play keys, such as '2<Enter>', and print the screen"},
    [SCREEN] = {"screen", "COLSxROWS", "the size of that screen; by default 80x24"},
    [HELP] = {"help", NULL, "print this help"},
    [VERSION] = {"version", NULL, "print the version"},
};

static bool parse_report(const char *name, struct options *options, struct error *error)
{
    options->report = report_named(name);
    if (options->report)
        return true;
    struct buffer names = {0};
    for (size_t i = 0; i < REPORT_COUNT; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", reports[i].name);
    error_set(error, STATUS_USAGE, "there is no report '%s'. Choose from: %s.", name, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool parse_format(const char *name, struct options *options)
{
    options->has_format = true;
    options->format = strcmp(name, "csv") == 0    ? OUTPUT_CSV
                      : strcmp(name, "json") == 0 ? OUTPUT_JSON
                                                  : OUTPUT_TEXT;
    return options->format != OUTPUT_TEXT || strcmp(name, "text") == 0;
}

static bool parse_percent(const char *text, double *percent)
{
    char *end = NULL;
    *percent = strtod(text, &end);
    return end != text && strcmp(end, *end ? "%" : "") == 0 && isfinite(*percent) && *percent >= 0;
}

static bool parse_screen(const char *text, struct options *options)
{
    char *end = NULL;
    long width = strtol(text, &end, 10);
    int64_t height = 0;
    if (*end != 'x' || width < 1 || width > MAX_SCREEN_SIZE ||
        !parse_integer(end + 1, 1, MAX_SCREEN_SIZE, &height))
        return false;
    options->screen_width = (int)width;
    options->screen_height = (int)height;
    return true;
}

/* Returns what the option takes if `value` is not that, or NULL. */
static const char *take_value(enum option_id id, const char *value, struct options *options)
{
    switch (id) {
    case FORMAT: return parse_format(value, options) ? NULL : "text, csv or json";
    case TOP: return parse_integer(value, 0, INT64_MAX, &options->top) ? NULL : "a number of rows";
    case FROM:
    case TO:
        return parse_time(value, id == FROM ? &options->from_ns : &options->to_ns)
                   ? NULL
                   : "a time with its unit, such as 1.5s, 200ms or 40us";
    case DEVICE: return parse_integer(value, 0, INT64_MAX, &options->device) ? NULL : "a GPU's number";
    case FAIL_OVER:
        return parse_percent(value, &options->fail_over_percent) ? NULL : "a percentage, such as 5";
    case SCREEN: return parse_screen(value, options) ? NULL : "a size, such as 80x24";
    case KEYS: options->keys = value; return NULL;
    case OP: options->op_pattern = value; break;
    case STEP: options->step_pattern = value; break;
    case DIFF: options->base_path = value; break;
    case EXPORT: options->export_path = value; break;
    default: options->theme = value; break;
    }
    return *value ? NULL : known[id].argument;
}

static bool take_option(enum option_id id, const char *value, struct options *options, struct error *error)
{
    if (id == REPORT)
        return parse_report(value, options, error);
    options->ascii |= id == ASCII;
    if (id == HELP || id == VERSION)
        options->command = id == HELP ? COMMAND_HELP : COMMAND_VERSION;
    const char *wanted = known[id].argument ? take_value(id, value, options) : NULL;
    return !wanted || fail_usage(error, "--%s takes %s, not '%s'.", known[id].name, wanted, value);
}

static bool would_overwrite(const char *output, const char *input)
{
    return output && input && path_is_same_file(output, input);
}

static bool check_together(struct options *options, struct error *error)
{
    bool plays_keys = options->keys || options->screen_width;
    if (options->from_ns != UNKNOWN && options->to_ns != UNKNOWN && options->from_ns > options->to_ns)
        return fail_usage(error, "--from is later than --to.");
    if (!options->base_path && (options->fail_over_percent >= 0 || options->report == &reports[REPORT_DIFF]))
        return fail_usage(error, "%s needs --diff BASE, the profile to compare with.",
                          options->fail_over_percent >= 0 ? "--fail-over" : "--report diff");
    if (plays_keys && (options->report || options->export_path))
        return fail_usage(error,
                          "--keys and --screen print a screen, so they cannot go with --report or --export.");
    if (would_overwrite(options->export_path, options->path) ||
        would_overwrite(options->export_path, options->base_path))
        return fail_usage(error, "--export would overwrite the profile itself. Choose another name.");
    if (plays_keys && !options->screen_width)
        parse_screen("80x24", options);
    return true;
}

bool options_parse(int count, char **arguments, struct options *options, struct error *error)
{
    struct option table[OPTIONS + 1] = {{0}};
    for (int id = 0; id < OPTIONS; id++)
        table[id] = (struct option){known[id].name, known[id].argument ? required_argument : no_argument,
                                    NULL, FIRST_OPTION_CODE + id};
    *options = (struct options){
        .top = UNKNOWN, .from_ns = UNKNOWN, .to_ns = UNKNOWN, .device = UNKNOWN, .fail_over_percent = -1};

    bool is_demo = false;
    optind = 0;
    for (int code = 0; (code = getopt_long(count, arguments, ":h", table, NULL)) != -1;) {
        if (code == ':')
            return fail_usage(error, "%s needs a value. See kprof-tui --help.", arguments[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_OPTION_CODE)
            return fail_usage(error, "there is no option -%c. See kprof-tui --help.", optopt);
        if (code == '?')
            return fail_usage(error, "there is no option %s. See kprof-tui --help.", arguments[optind - 1]);
        enum option_id id = code == 'h' ? HELP : (enum option_id)(code - FIRST_OPTION_CODE);
        is_demo |= id == DEMO;
        if (!take_option(id, optarg, options, error))
            return false;
    }
    if (options->command != COMMAND_OPEN)
        return true;
    if (count - optind + is_demo != 1)
        return fail_usage(error, count == optind
                                     ? "name a profile to open, or try --demo. See kprof-tui --help."
                                     : "open one profile at a time. To compare two, use --diff BASE FILE.");
    options->path = is_demo ? NULL : arguments[optind];
    return check_together(options, error);
}

void options_add_help(struct buffer *text)
{
    buffer_add(text, "usage: kprof-tui [OPTIONS] FILE\n       kprof-tui [OPTIONS] --demo\n\n"
                     "Browse an NVIDIA GPU profile from Nsight Systems, nvprof, DLProf, the Visual\n"
                     "Profiler or PyTorch. Without a terminal, print its summary.\n\noptions:\n");
    for (int id = 0; id < OPTIONS; id++)
        buffer_printf(text, "  --%s %-*s %s\n", known[id].name, 17 - (int)strlen(known[id].name),
                      known[id].argument ? known[id].argument : "", known[id].help);
    buffer_add(text, "\nreports, each with a row per:\n");
    for (size_t i = 0; i < REPORT_COUNT; i++)
        buffer_printf(text, "  %-14s%s\n", reports[i].name, reports[i].row);
    buffer_add(text, "\nPress ? in the browser for its keys. The full manual is kprof-tui(1).\n");
}
