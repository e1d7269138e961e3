/* Idle gaps: their causes, their phases, and what the DLA did meanwhile. */
#include "kprof/analysis/gaps.h"

#include "support/synthetic.h"

static bool covers(const struct profile *profile, event_id id, int64_t ns)
{
    return event_at(profile, id)->start_ns <= ns && ns < event_at(profile, id)->end_ns;
}

static enum cause cause_at(const struct profile *profile, const struct thread *thread, int64_t ns)
{
    enum cause cause = CAUSE_HOST;
    if (thread->tracks[TRACK_OVERHEAD])
        FOR_EACH_EVENT (id, thread->tracks[TRACK_OVERHEAD])
            if (covers(profile, id, ns))
                return CAUSE_PROFILER;
    FOR_EACH_EVENT (id, thread->tracks[TRACK_CUDA]) {
        const char *name = event_name(profile, id)->text;
        if (!covers(profile, id, ns))
            continue;
        enum cause own = strstr(name, "Synchronize") ? CAUSE_SYNC
                         : strstr(name, "alloc")     ? CAUSE_ALLOC
                         : strstr(name, "Memcpy")    ? CAUSE_COPY
                         : strstr(name, "Launch")    ? CAUSE_LAUNCH
                                                     : CAUSE_API;
        cause = MIN(cause, own);
    }
    return cause;
}

static enum cause check_cause(const struct profile *profile, const struct gap *gap)
{
    event_id launch = event_at(profile, gap->after)->work.launch;
    int64_t shares_ns[CAUSES] = {0};
    for (int64_t ns = gap->start_ns; ns < gap->end_ns; ns += 1000)
        shares_ns[launch == NONE ? CAUSE_UNKNOWN
                  : event_at(profile, launch)->end_ns <= gap->start_ns
                      ? CAUSE_QUEUED
                      : cause_at(profile, event_thread(profile, launch), ns)] += 1000;
    struct explanation why = gap_explain(profile, gap, &(uint32_t){NONE});
    for (int cause = 0; cause < CAUSES; cause++) {
        assert_int_equal(why.shares_ns[cause], shares_ns[cause]);
        assert_true(shares_ns[why.cause] >= shares_ns[cause]);
    }
    return why.cause;
}

/* The first start after `ns`, if the device is idle from then on; otherwise UNKNOWN. */
static int64_t idle_until(const struct profile *profile, const struct device *device, int64_t ns)
{
    int64_t next_ns = UNKNOWN;
    for (uint32_t i = 0; i < device->work_count; i++) {
        int64_t start_ns = event_at(profile, device->work[i])->start_ns;
        if (covers(profile, device->work[i], ns))
            return UNKNOWN;
        next_ns = start_ns > ns && (next_ns == UNKNOWN || start_ns < next_ns) ? start_ns : next_ns;
    }
    return next_ns;
}

static void gaps_and_causes_agree_with_brute_force(void **state)
{
    (void)state;
    int seen[CAUSES] = {0};
    for (uint64_t seed = 1; seed <= 15; seed++) {
        struct synthetic run;
        synthetic_open(&run);
        synthetic_scatter(&run, seed);
        const struct profile *profile = &run.profile;
        const struct gaps *gaps = analysis_gaps(&run.analysis);
        uint32_t index = 0;
        for (size_t i = 0; i < profile->devices.count; i++) {
            const struct device *device = &profile->devices.items[i];
            for (int64_t ns = event_at(profile, device->work[0])->start_ns; ns < profile->end_ns;
                 ns += 1000) {
                int64_t end_ns = idle_until(profile, device, ns);
                if (end_ns == UNKNOWN)
                    continue;
                assert_true(index < gaps->count);
                struct gap gap = gap_at(profile, gaps, index);
                assert_true(gap.device == device && gap.start_ns == ns && gap.end_ns == end_ns);
                assert_int_equal(gaps->causes[index], check_cause(profile, &gap));
                seen[gaps->causes[index++]]++;
                ns = end_ns - 1000;
            }
        }
        assert_int_equal(index, gaps->count);
        synthetic_close(&run);
    }
    for (int cause = 0; cause < CAUSES; cause++)
        assert_true(seen[cause] > 0);
}

static void each_cause_names_its_call_or_range(void **state)
{
    (void)state;
    static const char *const calls[] = {"cudaDeviceSynchronize", "cuMemFree_v2", "cudaMemsetAsync",
                                        "cudaGraphLaunch", "cudaStreamCreate"};
    struct synthetic run;
    synthetic_open(&run);
    synthetic_kernel(&run, "first", -5, 0, 10);
    for (int i = 0; i < (int)COUNT_OF(calls); i++) {
        synthetic_call(&run, calls[i], 100 * i + 5, 100 * i + 90);
        synthetic_kernel(&run, "k", 100 * i + 95, 100 * i + 100, 100 * i + 110);
    }
    synthetic_span(&run, TRACK_OVERHEAD, "flush", 520, 590);
    synthetic_kernel(&run, "after flush", 595, 600, 610);
    synthetic_range(&run, "decode", 620, 690);
    synthetic_kernel(&run, "after decode", 695, 700, 710);
    synthetic_kernel(&run, "early", 697, 800, 810);
    synthetic_work(&run, EVENT_KERNEL, "orphan", 900, 910, 0);
    assert_rows(&run, build_idle, "start_ns duration_ns phase cause cause_ns detail after",
                "10|90|-|sync|80|cudaDeviceSynchronize|k\n110|90|-|alloc|80|cuMemFree|k\n"
                "210|90|-|copy|80|cudaMemsetAsync|k\n310|90|-|launch|81|cudaGraphLaunch|k\n"
                "410|90|-|api|80|cudaStreamCreate|k\n510|90|-|profiler|70|flush|after flush\n"
                "610|90|-|host|88|decode|after decode\n710|90|-|queued|90|cudaLaunchKernel|early\n"
                "810|90|-|unknown|-|-|orphan\n");
    assert_string_equal(synthetic_note(&run, build_idle),
                        "Idle in all    810.0 us  sync 90.00 us, alloc 90.00 us, copy 90.00 us,\n"
                        "                         launch 90.00 us, api 90.00 us, profiler 90.00 us,\n"
                        "                         host 90.00 us, queued 90.00 us, unknown 90.00 us");
    synthetic_close(&run);
}

static void start_up_is_kept_apart_from_the_steps(void **state)
{
    (void)state;
    struct synthetic run;
    synthetic_open(&run);
    synthetic_kernel(&run, "load", 0, 1, 2);
    for (int start = 1000; start <= 1100; start += 100) {
        synthetic_range(&run, "ProfilerStep#1", start, start + 50);
        synthetic_kernel(&run, "a", start, start + 10, start + 20);
        synthetic_kernel(&run, "b", start + 1, start + 25, start + 30);
    }
    synthetic_kernel(&run, "save", 1500, 1510, 1520);
    assert_rows(&run, build_idle, "duration_ns phase",
                "1008|startup\n380|after\n80|between-steps\n5|in-step\n5|in-step\n");
    assert_rows(&run, build_steady_idle, "duration_ns", "80\n5\n5\n");
    assert_string_equal(synthetic_note(&run, build_idle),
                        "Within steps   10.00 us  queued 10.00 us\nBetween steps  80.00 us  host 80.00 us\n"
                        "Start-up       1.008 ms  host 1.008 ms\nAfter steps    380.0 us  host 380.0 us");
    synthetic_close(&run);
}

static void add_two_gaps(struct synthetic *run)
{
    synthetic_open(run);
    synthetic_kernel(run, "a", 0, 90, 100);
    synthetic_kernel(run, "b", 298, 300, 400);
    synthetic_kernel(run, "c", 498, 500, 510);
}

static void a_gap_says_when_dla_counters_show_activity(void **state)
{
    (void)state;
    struct synthetic run;
    add_two_gaps(&run);
    for (int time = 100; time <= 500; time += 100) {
        synthetic_sample(&run, "DLA0 Active", time, time == 200 ? 100 : time == 300 ? 50 : 0);
        synthetic_sample(&run, "Tensor Active", time, 100);
    }
    synthetic_span(&run, TRACK_MEDIA, "NvMediaDlaSubmit", 400, 500);
    assert_rows(&run, build_idle, "start_ns detail", "100|DLA active for 75% of the gap\n400|-\n");
    synthetic_close(&run);
}

static void without_counters_only_dla_calls_count(void **state)
{
    (void)state;
    struct synthetic run;
    add_two_gaps(&run);
    run.thread = 2;
    synthetic_span(&run, TRACK_MEDIA, "NvMediaDlaSubmit", 50, 200);
    synthetic_span(&run, TRACK_MEDIA, "NvMediaImageCreate", 400, 500);
    assert_rows(&run, build_idle, "start_ns detail", "100|DLA active for 50% of the gap\n400|-\n");
    synthetic_close(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_and_causes_agree_with_brute_force),
        cmocka_unit_test(each_cause_names_its_call_or_range),
        cmocka_unit_test(start_up_is_kept_apart_from_the_steps),
        cmocka_unit_test(a_gap_says_when_dla_counters_show_activity),
        cmocka_unit_test(without_counters_only_dla_calls_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
