#include "views/lanes.h"

#include "testing.h"

enum {
    SPANS = 3000
};

TEST(no_two_spans_of_a_lane_overlap_or_touch)
{
    static struct interval spans[SPANS];
    static size_t places[SPANS];
    uint64_t seed = 1;
    struct lanes lanes = {0};
    for (size_t i = 0; i < SPANS; i++) {
        int64_t start = (int64_t)(10 * i + random_below(&seed, 300));
        spans[i] = (struct interval){start, start + (int64_t)random_below(&seed, 1000)};
        places[i] = lanes_place(&lanes, spans[i].start, spans[i].end);
        for (size_t j = 0; j < i; j++)
            assert_true(places[i] != places[j] || spans[i].start > spans[j].end || spans[j].start > spans[i].end);
    }
    assert_in_range(lanes.upper.count, 30, 100); /* about 50 are open at a time */
    lanes_free(&lanes);
}

TEST(only_a_span_that_crosses_another_leaves_the_first_lane)
{
    nesting_lanes lanes = {0};
    assert_int_equal(nesting_lanes_place(&lanes, 0, 100), 0);
    assert_int_equal(nesting_lanes_place(&lanes, 0, 40), 0);
    assert_int_equal(nesting_lanes_place(&lanes, 10, 60), 1);
    assert_int_equal(nesting_lanes_place(&lanes, 40, 100), 0);
    nesting_lanes_free(&lanes);
}

RUN_TESTS(cmocka_unit_test(no_two_spans_of_a_lane_overlap_or_touch),
          cmocka_unit_test(only_a_span_that_crosses_another_leaves_the_first_lane))
