/* The interval tree against brute force. */
#include "support/crowd.h"
#include "support/files.h"

enum { ROUNDS = 24, WINDOWS = 12, LONGEST_RUN_NS = 30000, MARGIN_NS = 500 };

static struct profile profile_of_round(uint64_t *seed, uint32_t round)
{
    return crowd_profile(seed, 1 + random_below(seed, 6000), round % 2 ? LONGEST_RUN_NS : 1000,
                         round % 3 ? 12 : 200);
}

static void check_window(const struct lane *lane, int64_t from_ns, int64_t to_ns, uint32_t hint)
{
    struct index_span span = lane_find(lane, from_ns, to_ns, hint);
    int64_t busy_ns = 0, longest_ns = -1;
    uint32_t longest = NONE;
    for (uint32_t i = 0; i < lane->count; i++) {
        int64_t start_ns = lane_start(lane, i), end_ns = lane_end(lane, i);
        bool touches = start_ns < to_ns && (end_ns > from_ns || start_ns >= from_ns);
        assert_int_equal(i >= span.first && i < span.end, touches);
        busy_ns += touches ? MIN(end_ns, to_ns) - MAX(start_ns, from_ns) : 0;
        if (touches && end_ns - start_ns > longest_ns) {
            longest_ns = end_ns - start_ns;
            longest = i;
        }
    }
    assert_int_equal(lane_busy(lane, from_ns, to_ns), busy_ns);
    assert_int_equal(lane_longest(lane, span), longest);
}

static void check_windows(const struct profile *profile, const struct lane *lane, uint64_t *seed)
{
    uint32_t length_ns = (uint32_t)(profile->end_ns - profile->start_ns) + 10;
    check_window(lane, profile->start_ns, profile->end_ns + 1, NONE);
    for (int i = 0; i < WINDOWS; i++) {
        uint32_t near = random_below(seed, lane->count);
        int64_t from_ns = (i % 2 ? lane_start(lane, near) : lane_end(lane, near)) + random_below(seed, 3) - 1;
        int64_t width_ns = 1 + random_below(seed, i % 3 ? length_ns : 4);
        check_window(lane, from_ns, from_ns + width_ns, random_below(seed, lane->count + 2));
        check_window(lane, from_ns - width_ns, from_ns, near);
    }
}

/* Every event lies in just one lane: the first that was free when it began. */
static void check_lanes(const struct profile *profile, const struct track *track)
{
    struct {
        int64_t free_from_ns;
        uint32_t count;
    } lanes[200];
    assert_true(track->lane_count < COUNT_OF(lanes));
    for (size_t i = 0; i < COUNT_OF(lanes); i++) {
        lanes[i].free_from_ns = INT64_MIN;
        lanes[i].count = 0;
    }
    FOR_EACH_EVENT (id, track) {
        uint32_t home = 0;
        while (home < track->lane_count && lanes[home].free_from_ns > event_at(profile, id)->start_ns)
            home++;
        assert_true(home < track->lane_count);
        for (uint32_t i = 0; i < track->lane_count; i++)
            assert_int_equal(lane_position(&track->lanes[i], id), i == home ? lanes[home].count : NONE);
        lanes[home].free_from_ns = event_at(profile, id)->end_ns;
        lanes[home].count++;
    }
}

static void lanes_answer_as_a_scan_would(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct profile profile = profile_of_round(&seed, round);
        for (size_t i = 0; i < profile.tracks.count; i++) {
            const struct track *track = &profile.tracks.items[i];
            check_lanes(&profile, track);
            for (uint32_t lane = 0; lane < track->lane_count; lane++)
                check_windows(&profile, &track->lanes[lane], &seed);
        }
        profile_free(&profile);
    }
}

static void check_device(const struct profile *profile, const struct device *device)
{
    bool busy[LONGEST_RUN_NS + 2 * MARGIN_NS] = {false};
    uint32_t count = 0;
    FOR_EACH_TRACK (track, profile, TRACK_STREAM) {
        for (size_t i = 0; track->key.device == device->id && i < track->events.count; i++, count++)
            for (int64_t ns = track->events.items[i].start_ns; ns < track->events.items[i].end_ns; ns++)
                busy[ns + MARGIN_NS] = true;
    }
    for (int64_t ns = profile->start_ns; ns <= profile->end_ns; ns++)
        assert_int_equal(lane_busy(&device->busy, ns, ns + 1), busy[ns + MARGIN_NS]);
    for (uint32_t i = 1; i < device->busy.count; i++)
        assert_true(lane_end(&device->busy, i - 1) < lane_start(&device->busy, i));

    assert_int_equal(device->work_count, count);
    for (uint32_t i = 1; i < count; i++) {
        int64_t earlier_ns = event_at(profile, device->work[i - 1])->start_ns;
        int64_t start_ns = event_at(profile, device->work[i])->start_ns;
        if (earlier_ns < start_ns)
            assert_int_equal(device_work_from(profile, device, start_ns, 0), i);
        else
            assert_true(earlier_ns == start_ns && device->work[i - 1] < device->work[i]);
    }
}

static void the_busy_lane_is_the_union_of_the_streams(void **state)
{
    uint64_t seed = 2;
    (void)state;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct profile profile = profile_of_round(&seed, round);
        for (size_t i = 0; i < profile.devices.count; i++) {
            check_device(&profile, &profile.devices.items[i]);
            check_windows(&profile, &profile.devices.items[i].busy, &seed);
        }
        profile_free(&profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_answer_as_a_scan_would),
        cmocka_unit_test(the_busy_lane_is_the_union_of_the_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
