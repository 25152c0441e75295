#include "events/device_clock.h"
#include "events/line_bounds.h"

#include <math.h>

#include "testing.h"

enum {
    COMMANDS = 20000
};

/* A device's clock, as a function of true time. */
struct model {
    uint64_t offset;
    double drift;
    double drift_change; /* for each second */
    unsigned bits;       /* 0 for 64 */
    bool lacks_queued;
};

struct truth {
    struct command_stamps stamps;
    int64_t ns[TIME_COUNT];
};

static uint64_t device_time(const struct model *model, int64_t ns)
{
    double drift = model->drift + model->drift_change * (double)ns / 2e9;
    uint64_t time = model->offset + (uint64_t)ns + (uint64_t)llround(drift * (double)ns);
    return model->bits ? time & ((UINT64_C(1) << model->bits) - 1) : time;
}

/* A command every 2 ms or so, for 40 s. Now and then a call is held up for long before it stamps. */
static struct truth make(const struct model *model, uint64_t index)
{
    uint64_t seed = index;
    struct truth truth = {.stamps.launch_ns = (int64_t)(index * 2000000 + random_below(&seed, 1000))};
    int64_t now = truth.stamps.launch_ns + (index % 997 == 5 ? 3000000 : 0);
    for (int i = 0; i < TIME_COUNT; i++) {
        truth.ns[i] = now += 200 + (int64_t)random_below(&seed, i == TIME_END ? 1000000 : 3000);
        truth.stamps.device_ns[i] = model->lacks_queued && i < TIME_START ? 0 : device_time(model, now);
    }
    truth.stamps.queued_by_ns = truth.ns[TIME_QUEUED] + 200 + (int64_t)random_below(&seed, 3000);
    truth.stamps.known_ns = now + 500 + (int64_t)random_below(&seed, 20000);
    return truth;
}

static struct device_clock fit(const struct model *model)
{
    struct device_clock clock = {0};
    for (uint64_t i = 0; i < COMMANDS; i++) {
        struct truth truth = make(model, i);
        device_clock_add(&clock, &truth.stamps);
    }
    device_clock_fit(&clock);
    return clock;
}

/* Returns how many were suspect. */
static size_t check(struct model model, int64_t tolerance_ns)
{
    struct device_clock clock = fit(&model);
    size_t suspect = 0;
    size_t plain = 0;
    size_t hint = 0;
    for (uint64_t i = 0; i < COMMANDS; i++) {
        struct truth truth = make(&model, i);
        struct command_times times = device_clock_convert(&clock, &truth.stamps);
        struct command_times quick;
        if (device_clock_convert_plain(&clock, &truth.stamps, &hint, &quick)) {
            assert_memory_equal(quick.ns, times.ns, sizeof times.ns);
            assert_true(times.has_duration && !times.is_suspect);
            plain++;
        }
        suspect += times.is_suspect;
        assert_in_range(times.ns[TIME_START], truth.stamps.launch_ns, times.ns[TIME_END]);
        assert_true(times.ns[TIME_END] <= truth.stamps.known_ns);
        if (times.is_suspect)
            continue;
        assert_true(llabs(times.ns[TIME_START] - truth.ns[TIME_START]) <= tolerance_ns);
        int64_t error = (times.ns[TIME_END] - times.ns[TIME_START]) - (truth.ns[TIME_END] - truth.ns[TIME_START]);
        assert_in_range(llabs(error), 0, model.drift != 0 ? 20 : 0);
    }
    assert_in_range(clock.error_ns, 0, tolerance_ns);
    assert_true(plain > COMMANDS / 2);
    device_clock_free(&clock);
    return suspect;
}

TEST(an_offset_is_removed_and_durations_stay_exact)
{
    assert_int_equal(check((struct model){.offset = UINT64_C(1700000000000000000)}, 300), 0);
}

TEST(drift_is_followed_also_when_it_changes)
{
    assert_int_equal(check((struct model){.offset = 5000, .drift = 100e-6}, 500), 0);
    assert_int_equal(check((struct model){.offset = 5000, .drift = -100e-6, .drift_change = 0.2e-6}, 3000), 0);
}

TEST(a_wrap_of_64_bits_is_not_noticed)
{
    assert_int_equal(check((struct model){.offset = UINT64_MAX - UINT64_C(20000100000)}, 300), 0);
}

TEST(a_wrap_of_32_bits_spoils_only_the_commands_across_it)
{
    assert_in_range(check((struct model){.offset = 77777, .bits = 32}, 1000), 1, 10);
}

TEST(a_command_that_the_fit_did_not_see_goes_by_its_neighbours)
{
    const struct model model = {.offset = 1000};
    struct device_clock clock = fit(&model);
    struct truth held_up = make(&model, 2001);
    held_up.stamps.launch_ns -= 50000000;
    struct command_times times = device_clock_convert(&clock, &held_up.stamps);
    assert_true(!times.is_suspect && llabs(times.ns[TIME_START] - held_up.ns[TIME_START]) <= 300);
    assert_in_range(times.error_ns, 1, 300);
    device_clock_free(&clock);
}

TEST(start_and_end_alone_suffice)
{
    assert_int_equal(check((struct model){.offset = 123456789, .lacks_queued = true}, 1000), 0);
}

TEST(bad_times_are_flagged_and_kept_within_what_is_possible)
{
    const struct model model = {.offset = 1000};
    struct device_clock clock = fit(&model);
    struct truth truth = make(&model, 100);
    truth.stamps.device_ns[TIME_SUBMIT] = 0;
    struct command_times times = device_clock_convert(&clock, &truth.stamps);
    assert_true(times.is_suspect && times.has_duration && times.ns[TIME_SUBMIT] == UNKNOWN);

    truth.stamps.device_ns[TIME_END] += UINT64_C(1) << 40;
    times = device_clock_convert(&clock, &truth.stamps);
    assert_true(times.is_suspect && !times.has_duration && times.ns[TIME_END] == truth.stamps.known_ns);

    truth.stamps.device_ns[TIME_START] = 0;
    times = device_clock_convert(&clock, &truth.stamps);
    assert_true(times.is_suspect && times.ns[TIME_START] == UNKNOWN);
    device_clock_free(&clock);
}

/* Late records come in any order, so points lie on both sides of the first. */
TEST(a_looser_bound_never_replaces_a_tighter_one)
{
    for (int tight_x = -300; tight_x <= 300; tight_x += 30) {
        for (int loose_x = -300; loose_x <= 300; loose_x += 30) {
            struct line_bounds bounds = {0};
            line_bounds_add_floor(&bounds, (struct point){tight_x, -1}, 100);
            line_bounds_add_floor(&bounds, (struct point){loose_x, -50}, 100);
            line_bounds_add_ceiling(&bounds, (struct point){tight_x, 1}, 100);
            line_bounds_add_ceiling(&bounds, (struct point){loose_x, 70}, 100);
            struct line line = line_bounds_fit(&bounds, 0);
            assert_true(line.intercept == 0 && line.margin == 1);
            line_bounds_free(&bounds);
        }
    }
}

RUN_TESTS(cmocka_unit_test(a_looser_bound_never_replaces_a_tighter_one),
          cmocka_unit_test(an_offset_is_removed_and_durations_stay_exact),
          cmocka_unit_test(drift_is_followed_also_when_it_changes), cmocka_unit_test(a_wrap_of_64_bits_is_not_noticed),
          cmocka_unit_test(a_wrap_of_32_bits_spoils_only_the_commands_across_it),
          cmocka_unit_test(a_command_that_the_fit_did_not_see_goes_by_its_neighbours),
          cmocka_unit_test(start_and_end_alone_suffice),
          cmocka_unit_test(bad_times_are_flagged_and_kept_within_what_is_possible))
