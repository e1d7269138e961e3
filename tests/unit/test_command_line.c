/* The public contract of the command line: options, columns and exit statuses. */
#include "kprof/cli/options.h"

#include "support/printed.h"
#include "support/samples.h"

#define OPS "op,domain,direction,count,cpu_ns,gpu_ns,self_gpu_ns,kernels,tensor_core_ns,other_threads_ns"

static const struct {
    const char *report, *columns;
    bool needs_work;
} contract[] = {
    {"kernels",
     "kind,name,short_name,count,total_ns,percent,mean_ns,median_ns,min_ns,max_ns,stddev_ns,tensor_cores",
     true},
    {"trace",
     "start_ns,duration_ns,kind,name,pid,device,stream,correlation,grid,block,bytes,queued_ns,op,path,"
     "direction,module,params,tensor_cores",
     true},
    {"ranges",
     "start_ns,duration_ns,pid,tid,depth,domain,text,op,kernels,kernel_ns,gpu_ns,gpu_span_ns,other_threads_"
     "ns",
     false},
    {"ops", OPS, false},
    {"tree", "path,depth," OPS, false},
    {"shapes", "params," OPS, false},
    {"op-kernels", "op,name,count,total_ns,tensor_cores", true},
    {"tensor-cores", "op,name,count,total_ns,tensor_cores", true},
    {"copies", "kind,name,count,bytes,total_ns,bytes_per_second", true},
    {"api", "name,count,total_ns,percent,mean_ns,median_ns,min_ns,max_ns", false},
    {"idle", "device,start_ns,duration_ns,phase,cause,cause_ns,detail,before,after", true},
    {"steps", "step,start_ns,duration_ns,cpu_ns,gpu_ns,idle_ns,kernels,warm_up,source", true},
    {"summary", "kind,key,value,unit,at_stake_ns,advice", true},
    {"doctor", "finding,certainty,evidence,advice", true},
    {"pyprof", "Idx,Direction,Sub,Module,Op,Kernel,Params,Sil(ns)", true},
    {"diff", "kind,name,base_count,count,base_ns,total_ns,delta_ns,delta_percent", true},
};

static void assert_header(const char *csv, const char *columns)
{
    assert_int_equal(strcspn(csv, "\r"), strlen(columns));
    assert_memory_equal(csv, columns, strlen(columns));
}

/* The keys of the first row, joined by commas. */
static struct buffer json_keys(const char *json)
{
    struct buffer keys = {0};
    const char *row = json + strcspn(json, "\n");
    for (const char *end = row; (end = strstr(end, "\": ")) && end < strchr(row + 1, '\n'); end++) {
        const char *start = end;
        while (start[-1] != '"')
            start--;
        buffer_separate(&keys, ",");
        buffer_append(&keys, start, (size_t)(end - start));
    }
    return keys;
}

static void every_report_has_its_columns_in_csv_and_json(void **state)
{
    (void)state;
    struct printed printed = {0};
    assert_int_equal(COUNT_OF(contract), REPORT_COUNT);
    sample_write(FORMAT_NSYS, "base", 3);
    for (size_t i = 0; i < COUNT_OF(contract); i++) {
        const char *base = strcmp(contract[i].report, "diff") ? "" : "--diff base";
        assert_int_equal(
            printed_run(&printed, "--demo %s --report %s --format csv --top 1", base, contract[i].report), 0);
        assert_header(printed.out, contract[i].columns);
        assert_int_equal(
            printed_run(&printed, "--demo %s --report %s --format json", base, contract[i].report), 0);
        assert_true(json_is_strict(printed.out));
        assert_true(text_starts(printed.out + strlen("{\"report\": \""), contract[i].report));
        struct buffer keys = json_keys(printed.out);
        assert_string_equal(buffer_text(&keys), contract[i].columns);
        assert_string_equal(printed.notes, "");
        buffer_free(&keys);
    }
    printed_free(&printed);
}

static void without_work_a_report_prints_its_header_and_the_diagnosis(void **state)
{
    (void)state;
    struct printed printed = {0};
    file_write_text("empty.json", "{\"traceEvents\": []}");
    for (size_t i = 0; i < COUNT_OF(contract); i++) {
        bool is_doctor = strcmp(contract[i].report, "doctor") == 0;
        assert_int_equal(printed_run(&printed, "empty.json --diff empty.json --report %s --format csv",
                                     contract[i].report),
                         contract[i].needs_work ? 3 : 0);
        assert_header(printed.out, contract[i].columns);
        assert_int_equal(lines_in(printed.out) == 1, !is_doctor);
        assert_has_text(is_doctor ? printed.out : printed.notes,
                        contract[i].needs_work ? "no-cuda-calls" : "ProfilerActivity");
    }
    assert_int_equal(printed_run(&printed, "empty.json --report kernels --format json"), 3);
    assert_string_equal(printed.out, "{\"report\": \"kernels\", \"rows\": []}\n");
    assert_int_equal(printed_run(&printed, "empty.json"), 3);
    assert_string_equal(printed.out, "");
    printed_free(&printed);
}

static void top_limits_the_rows(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        size_t lines;
        const char *notes;
    } cases[] = {{"", 21, "(20 of 30 rows; --top N prints more)\n"},
                 {"--top 25", 26, ""},
                 {"--top 99", 31, ""},
                 {"--format csv", 31, ""},
                 {"--format csv --top 2", 3, ""},
                 {"--format csv --top 0", 1, ""},
                 {"--format json --top 2", 4, ""}};
    struct printed printed = {0};
    sample_write(FORMAT_NSYS, "run", 15);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(printed_run(&printed, "run --report trace %s", cases[i].options), 0);
        assert_int_equal(lines_in(printed.out), cases[i].lines);
        assert_string_equal(printed.notes, cases[i].notes);
    }
    printed_free(&printed);
}

static void options_choose_a_part_of_the_profile(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        size_t rows;
        const char *notes;
    } cases[] = {
        {"trace --op MM", 0, "no op matches --op 'MM'"},
        {"trace --op mm", 6, ""},
        {"copies --op mm", 0, "chosen part"},
        {"copies --op step", 1, ""},
        {"trace --device 0", 10, ""},
        {"trace --device 1", 2, ""},
        {"kernels --device 1", 1, ""},
        {"trace --device 2", 0, "--device"},
        {"summary --device 2", 0, "--device"},
        {"trace --from 165us --to 0.265ms", 3, ""},
        {"steps --step mm", 6, ""},
        {"steps --step typo", 0, "no op matches --step 'typo'"},
    };
    struct printed printed = {0};
    sample_write(FORMAT_NSYS, "run", 6);
    file_sql("run", "UPDATE " NSYS_KERNELS " SET deviceId = 1 WHERE start IN (60000, 360000)");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(printed_run(&printed, "run --format csv --report %s", cases[i].options), 0);
        assert_int_equal(lines_in(printed.out), cases[i].rows + 1);
        assert_has_text(printed.notes, cases[i].notes);
        assert_int_equal(*printed.notes == '\0', *cases[i].notes == '\0');
    }
    printed_free(&printed);
}

static void bad_usage_exits_2_and_says_what_is_wrong(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "name a profile"},
        {"a b", "one profile at a time"},
        {"--demo a", "one profile at a time"},
        {"--nonsense a", "no option --nonsense"},
        {"-x a", "no option -x"},
        {"a --top", "--top needs a value"},
        {"a --report x", "Choose from: summary, kernels"},
        {"a --format xml", "text, csv or json"},
        {"a --top -1", "a number of rows"},
        {"a --top 3x", "not '3x'"},
        {"a --from 5", "a time with its unit"},
        {"a --from 2s --to 1s", "later than --to"},
        {"a --device x", "a GPU's number"},
        {"a --op=", "--op takes PATTERN"},
        {"a --fail-over 5", "needs --diff"},
        {"a --report diff", "needs --diff"},
        {"a --diff b --fail-over -5", "a percentage"},
        {"a --diff b --fail-over nan", "a percentage"},
        {"a --screen 80", "a size"},
        {"a --screen 0x24", "a size"},
        {"a --keys 2 --report ops", "cannot go with"},
    };
    struct printed printed = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(printed_run(&printed, "%s", cases[i][0]), 2);
        assert_has_text(printed.notes, cases[i][1]);
        assert_int_equal(lines_in(printed.notes), 1);
        assert_string_equal(printed.out, "");
    }
    printed_free(&printed);
}

static size_t widest_line(const char *text)
{
    size_t widest = 0;
    for (size_t length = 0; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        widest = MAX(widest, length);
    }
    return widest;
}

static void help_and_the_default_summary_fit_80_columns(void **state)
{
    (void)state;
    struct printed printed = {0};
    struct buffer help = {0};
    options_add_help(&help);
    for (size_t i = 0; i < COUNT_OF(contract); i++)
        assert_has_text(buffer_text(&help), contract[i].report);
    assert_in_range(widest_line(buffer_text(&help)), 60, 80);
    assert_int_equal(printed_run(&printed, "--demo"), 0);
    assert_has_text(printed.out, "synthetic demo");
    assert_in_range(widest_line(printed.out), 60, 80);
    buffer_free(&help);
    printed_free(&printed);
}

static void a_failed_write_exits_1(void **state)
{
    (void)state;
    static const char *const lines[] = {"--demo", "--demo --report trace --top 9999",
                                        "--demo --report trace --format csv",
                                        "--demo --report api --format json"};
    struct printed printed = {0};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char room[16];
        FILE *out = fmemopen(room, sizeof room, "w");
        assert_int_equal(printed_run_into(&printed, out, lines[i]), 1);
        assert_has_text(printed.notes, "cannot write the output");
        fclose(out);
    }
    printed_free(&printed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_report_has_its_columns_in_csv_and_json),
        scratch_test(without_work_a_report_prints_its_header_and_the_diagnosis),
        scratch_test(top_limits_the_rows),
        scratch_test(options_choose_a_part_of_the_profile),
        cmocka_unit_test(bad_usage_exits_2_and_says_what_is_wrong),
        cmocka_unit_test(help_and_the_default_summary_fit_80_columns),
        cmocka_unit_test(a_failed_write_exits_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
