/* Links and range ownership against brute force. */
#include "support/crowd.h"
#include "support/files.h"

#include "kprof/model/ownership.h"

enum { ROUNDS = 60 };

static void for_random_profiles(uint64_t seed, enum track_kind kind,
                                void (*check)(const struct profile *profile, event_id id))
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct profile profile =
            crowd_profile(&seed, 1 + random_below(&seed, 700), round % 2 ? 40 : 600, round % 3 ? 30 : 300);
        FOR_EACH_TRACK (track, &profile, kind)
            FOR_EACH_EVENT (id, track)
                check(&profile, id);
        profile_free(&profile);
    }
}

static bool holds(const struct profile *profile, event_id range, event_id inner)
{
    const struct track_key *a = &event_track(profile, range)->key, *b = &event_track(profile, inner)->key;
    return a->process == b->process && a->id == b->id &&
           event_at(profile, range)->start_ns <= event_at(profile, inner)->start_ns &&
           event_at(profile, inner)->end_ns <= event_at(profile, range)->end_ns;
}

/* Among the ranges before `limit`: the one that started last, and of those the shortest. */
static event_id innermost(const struct profile *profile, event_id inner, event_id limit)
{
    event_id best = NONE;
    FOR_EACH_TRACK (track, profile, TRACK_RANGES) {
        FOR_EACH_EVENT (id, track) {
            if (id >= limit || !holds(profile, id, inner))
                continue;
            const struct event *range = event_at(profile, id),
                               *rival = event_at(profile, best == NONE ? id : best);
            if (range->start_ns > rival->start_ns ||
                (range->start_ns == rival->start_ns && range->end_ns <= rival->end_ns))
                best = id;
        }
    }
    return best;
}

static void check_work(const struct profile *profile, event_id work)
{
    event_id launch = NONE;
    FOR_EACH_TRACK (track, profile, TRACK_CUDA)
        FOR_EACH_EVENT (call, track)
            if (track->key.process == event_track(profile, work)->key.process &&
                event_at(profile, call)->call.correlation == event_at(profile, work)->work.correlation)
                launch = call;
    assert_int_equal(event_at(profile, work)->work.launch, launch);
    assert_int_equal(work_owner(profile, work), launch == NONE ? NONE : innermost(profile, launch, NONE));
}

static void check_call(const struct profile *profile, event_id call)
{
    const struct event *event = event_at(profile, call);
    event_id owner = innermost(profile, call, NONE);
    assert_int_equal(event_op(profile, call), owner);
    assert_int_equal(thread_op_around(profile, event_thread(profile, call), event->start_ns, event->end_ns),
                     owner);
    assert_int_equal((event->flags & FLAG_IN_RANGE) != 0, owner != NONE);

    struct index_span span = call_work(profile, call);
    FOR_EACH_TRACK (track, profile, TRACK_STREAM)
        FOR_EACH_EVENT (work, track)
            if (event_at(profile, work)->work.launch == call)
                assert_true(span.first < span.end && profile->launched[span.first++] == work);
    assert_int_equal(span.first, span.end);
}

static void check_range(const struct profile *profile, event_id range)
{
    unsigned char listed[4096] = {0};
    assert_true(profile->id_limit <= sizeof listed);
    assert_int_equal(event_at(profile, range)->range.parent, innermost(profile, range, range));

    struct index_span runs = event_thread(profile, range)->runs;
    for (uint32_t run = runs.first; run < runs.end; run++) {
        struct index_span slice =
            run_slice(profile, &profile->runs.items[run], event_at(profile, range), range % 64);
        for (uint32_t i = slice.first; i < slice.end; i++)
            listed[profile->launched[i]]++;
    }
    FOR_EACH_TRACK (track, profile, TRACK_STREAM) {
        FOR_EACH_EVENT (work, track) {
            event_id launch = event_at(profile, work)->work.launch;
            bool owns = launch != NONE && holds(profile, range, launch);
            assert_true(listed[work] == owns && range_owns(profile, range, work) == owns);
        }
    }
}

static void work_finds_its_launch_and_innermost_owner(void **state)
{
    (void)state;
    for_random_profiles(1, TRACK_STREAM, check_work);
}

static void calls_find_their_work_and_range(void **state)
{
    (void)state;
    for_random_profiles(2, TRACK_CUDA, check_call);
}

static void ranges_find_their_parent_and_all_their_work(void **state)
{
    (void)state;
    for_random_profiles(3, TRACK_RANGES, check_range);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_finds_its_launch_and_innermost_owner),
        cmocka_unit_test(calls_find_their_work_and_range),
        cmocka_unit_test(ranges_find_their_parent_and_all_their_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
