#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "testing.h"
#include "views/coverage.h"
#include "views/histogram.h"
#include "views/memory_curve.h"
#include "views/range_times.h"
#include "views/welch.h"

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void assert_within_a_percent(int64_t value, int64_t exact)
{
    assert_in_range(value, exact - exact / 100, exact + exact / 100);
}

TEST(quantiles_are_within_a_percent)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        int64_t values[400];
        size_t count = 1 + random_below(&seed, COUNT_OF(values));
        struct histogram histogram = {0};
        int64_t total = 0;
        for (size_t i = 0; i < count; i++) {
            values[i] = (int64_t)(random_magnitude(&seed) >> 12);
            total += values[i];
            histogram_add(&histogram, values[i]);
        }
        qsort(values, count, sizeof *values, compare_values);
        assert_true(histogram.total == total && histogram.min == values[0] && histogram.max == values[count - 1]);
        assert_within_a_percent(histogram_median(&histogram), (values[(count - 1) / 2] + values[count / 2]) / 2);
        assert_within_a_percent(histogram_percentile(&histogram, 99), values[(count * 99 + 99) / 100 - 1]);
        histogram_free(&histogram);
    }
}

TEST(the_union_agrees_with_a_bitmap)
{
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        char covered[2100] = {0};
        int64_t total = 0;
        struct intervals intervals = {0};
        struct sorter coverage = COVERAGE;
        for (int i = 0; i < 150; i++) {
            size_t start = random_below(&seed, 2000);
            size_t length = 1 + random_below(&seed, i % 10 ? 8 : 99);
            assert_int_equal(intervals_overlap(&intervals, (int64_t)start, (int64_t)(start + length)),
                             memchr(covered + start, 1, length) != NULL);
            intervals_add(&intervals, (int64_t)start, (int64_t)(start + length));
            for (size_t time = start; time < start + length; time++)
                total += !covered[time];
            memset(covered + start, 1, length);
            coverage_add(&coverage, (int64_t)start, (int64_t)(start + length));
        }
        assert_int_equal(coverage_length(&coverage), total);
        sorter_free(&coverage);
        intervals_free(&intervals);
    }
}

TEST(the_memory_curve_ends_at_what_is_live)
{
    struct memory_curve curve = MEMORY_CURVE;
    memory_curve_add(&curve, &(struct allocation){.bytes = 30, .start_ns = 5, .end_ns = 5});
    memory_curve_add(&curve, &(struct allocation){.bytes = 100, .start_ns = 1, .end_ns = UNKNOWN});
    assert_int_equal(memory_curve_peak(&curve), 130);
    assert_int_equal(curve.step.bytes, 100);
    memory_curve_free(&curve);
}

TEST(host_ticks_follow_the_pairs_and_go_on_beyond_them)
{
    const uint64_t second = NS_PER_SECOND;
    struct timebase timebase = {.zero_ns = 100 * second};
    timebase_add(&timebase, (struct clock_record){10 * second, 101 * second});
    timebase_add(&timebase, (struct clock_record){14 * second, 103 * second});
    timebase_add(&timebase, (struct clock_record){13 * second, 104 * second}); /* goes back, so it is ignored */
    timebase_add(&timebase, (struct clock_record){22 * second, 105 * second});
    assert_int_equal(timebase_convert(&timebase, 18 * second), 4 * second);
    assert_int_equal(timebase_convert(&timebase, 12 * second), 2 * second);
    assert_int_equal(timebase_convert(&timebase, 9 * second), second / 2);
    assert_int_equal(timebase_convert(&timebase, 26 * second), 6 * second);
    assert_int_equal(timebase_convert(&timebase, 0), 0);
    array_free(&timebase.pairs);
}

TEST(a_zero_among_the_runs_still_gives_an_interval)
{
    const double once_absent[] = {0, 100, 100, 100, 100};
    const double doubled[] = {200, 200, 200, 200, 200};
    const double zeros[] = {0, 0, 0, 0, 0};
    /* The means are 80 and 200, the standard error is 20, and t is 2.776. */
    struct change change = welch_compare(once_absent, 5, doubled, 5, CONFIDENCE_95);
    assert_true(fabs(change.estimate - 1.5) < 1e-6);
    assert_true(fabs(change.low - 0.806) < 1e-6 && fabs(change.high - 2.194) < 1e-6);
    assert_true(welch_compare(zeros, 5, doubled, 5, CONFIDENCE_95).low == INFINITY);
    assert_true(welch_compare(doubled, 5, zeros, 5, CONFIDENCE_95).high == -1);
    assert_true(isnan(welch_compare(zeros, 1, doubled, 5, CONFIDENCE_95).low));
}

TEST(a_change_is_that_of_the_means_that_are_shown)
{
    const double old[] = {100, 100, 100, 100, 100};
    const double new[] = {100, 100, 100, 100, 3600};
    struct change change = welch_compare(old, 5, new, 5, CONFIDENCE_95);
    assert_true(fabs(change.estimate - 7) < 1e-9 && change.low < 0 && change.high > 7);
}

enum {
    MOMENTS = 200,
    RANGES = 12,
    LANES = 3, /* threads, and queues */
};

static void add_up(const struct range_time *time, void *user)
{
    struct range_time *sum = user;
    sum->repeated_ns += time->repeated_ns;
    sum->device_ns += time->device_ns;
}

/* What the ranges should give for one nanosecond, in which one command is launched. */
static void expect(const struct range *ranges, const struct command *command, struct range_time *expected)
{
    bool is_inside = false;
    int64_t depths[LANES] = {0};
    for (const struct range *range = ranges; range < ranges + RANGES; range++) {
        if (range->start_ns > command->launch_ns || (range->end_ns != UNKNOWN && range->end_ns <= command->launch_ns))
            continue;
        bool is_nested = range->form == PITOT_RANGE_NESTED;
        bool is_wide = !is_nested && range->queue == UNKNOWN;
        is_inside |= is_wide || (is_nested ? range->tid == command->tid : range->queue == command->queue);
        if (!is_wide && range->end_ns != UNKNOWN)
            expected->repeated_ns += depths[is_nested ? range->tid : range->queue]++ > 0;
    }
    expected->device_ns += is_inside ? command->times.ns[TIME_END] : 0;
}

TEST(the_times_of_ranges_agree_with_counting_each_moment)
{
    uint64_t seed = 7;
    struct trace trace = {0};
    for (int round = 0; round < 300; round++) {
        struct range ranges[RANGES];
        struct range_times times = range_times_begin();
        for (size_t i = 0; i < RANGES; i++) {
            int64_t start = (int64_t)random_below(&seed, MOMENTS / 2);
            int64_t lane = (int64_t)random_below(&seed, LANES);
            bool is_wide = random_below(&seed, 4) == 0;
            ranges[i] = (struct range){
                .name = trace_intern(&trace, "name"),
                .form = is_wide || round % 2 ? PITOT_RANGE_CROSS_THREAD : PITOT_RANGE_NESTED,
                .tid = lane,
                .queue = !is_wide && round % 2 ? lane : UNKNOWN,
                .start_ns = start,
                .end_ns = random_below(&seed, 20) ? start + (int64_t)random_below(&seed, 30) : UNKNOWN,
            };
            range_times_add_range(&times, &ranges[i]);
        }
        struct range_time expected = {0};
        for (int64_t now = 0; now < MOMENTS; now++) {
            struct command command = {.tid = now % LANES, .queue = now / 2 % LANES, .launch_ns = now};
            command.times.has_duration = true;
            command.times.ns[TIME_END] = (int64_t)random_below(&seed, 1000);
            range_times_add_command(&times, &command);
            expect(ranges, &command, &expected);
        }
        struct range_time sum = {0};
        range_times_finish(&times, add_up, &sum);
        assert_true(sum.device_ns == expected.device_ns && sum.repeated_ns == expected.repeated_ns);
    }
    trace_close(&trace);
}

RUN_TESTS(cmocka_unit_test(a_zero_among_the_runs_still_gives_an_interval),
          cmocka_unit_test(the_times_of_ranges_agree_with_counting_each_moment),
          cmocka_unit_test(quantiles_are_within_a_percent), cmocka_unit_test(the_union_agrees_with_a_bitmap),
          cmocka_unit_test(a_change_is_that_of_the_means_that_are_shown),
          cmocka_unit_test(the_memory_curve_ends_at_what_is_live),
          cmocka_unit_test(host_ticks_follow_the_pairs_and_go_on_beyond_them))
