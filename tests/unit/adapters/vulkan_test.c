/* What lavapipe hides: other clocks, and other ways to give a work-group's size. */
#include "testing.h"

#include "adapters/vulkan/spirv.h"
#include "adapters/vulkan/timer.h"
#include "events/device_clock.h"

enum {
    COMMANDS = 2000,
    LATENCY_NS = 30000,
    DURATION_NS = 400000,
};

struct model {
    double ns_per_tick;
    uint32_t valid_bits;
    double drift;
    uint64_t offset_ticks;
    bool calibrates;
};

static uint64_t stamp_at(const struct model *model, int64_t host_ns)
{
    uint64_t ticks = model->offset_ticks + (uint64_t)((double)host_ns * (1 + model->drift) / model->ns_per_tick);
    return model->valid_bits < 64 ? ticks & ((UINT64_C(1) << model->valid_bits) - 1) : ticks;
}

/* From stamps to the timeline, through the adapter's timer and then the fit. Some pauses outlast several wraps. */
static void check_model(const struct model *model)
{
    static struct command_stamps samples[COMMANDS];
    struct timer timer = {.ns_per_tick = model->ns_per_tick, .valid_bits = model->valid_bits};
    struct device_clock clock = {0};
    uint64_t seed = 5;
    int64_t now_ns = 1000000;
    for (struct command_stamps *sample = samples; sample < samples + COMMANDS; sample++) {
        now_ns += (int64_t)(random_below(&seed, 500) ? 1000000 + random_below(&seed, 9000000) : 20000000000);
        *sample = (struct command_stamps){now_ns, UNKNOWN, now_ns + 2 * LATENCY_NS + DURATION_NS, {0}};
        uint64_t *times = sample->device_ns;
        if (model->calibrates) {
            sample->queued_by_ns = now_ns + 2000;
            times[TIME_QUEUED] = times[TIME_SUBMIT] =
                timer_convert(&timer, stamp_at(model, now_ns + 1000), (uint64_t)now_ns);
        }
        times[TIME_START] = timer_convert(&timer, stamp_at(model, now_ns + LATENCY_NS), (uint64_t)now_ns);
        times[TIME_END] = timer_convert(&timer, stamp_at(model, now_ns + LATENCY_NS + DURATION_NS), (uint64_t)now_ns);
        device_clock_add(&clock, sample);
    }
    device_clock_fit(&clock);
    for (const struct command_stamps *sample = samples; sample < samples + COMMANDS; sample++) {
        struct command_times times = device_clock_convert(&clock, sample);
        assert_false(times.is_suspect);
        assert_in_range(times.ns[TIME_END] - times.ns[TIME_START], DURATION_NS - 200, DURATION_NS + 200);
        assert_true(llabs(times.ns[TIME_START] - sample->launch_ns - LATENCY_NS) <= clock.error_ns + 200);
    }
    assert_true(clock.error_ns <= (model->calibrates ? 1200 : LATENCY_NS + 200));
    device_clock_free(&clock);
}

TEST(stamps_survive_an_offset_a_period_drift_and_wraps)
{
    const struct model models[] = {
        {1, 64, 0, UINT64_C(1) << 62, false},
        {52.083, 36, 1e-4, (UINT64_C(1) << 36) - 5000000, false},
        {0.8, 32, -1e-4, 12345, false},
        {10, 64, 2e-5, UINT64_MAX - 50000000, false},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(models); i++) {
        struct model model = models[i / 2];
        model.calibrates = i % 2;
        check_model(&model);
    }
}

#define OP(length, code) ((length) << 16 | (code))

TEST(each_entry_point_has_its_own_group)
{
    const uint32_t words[] = {
        0x07230203, 0x10600,   0, 20, 0,  OP(4, 15),  5, 1,  'a', OP(4, 15), 5,  2,         'b', OP(6, 16),
        1,          17,        4, 5,  6,  OP(6, 331), 2, 38, 10,  11,        11, OP(4, 71), 10,  1,
        7,          OP(4, 50), 3, 10, 64, OP(4, 43),  3, 11, 1,   OP(5, 54), 0,  1,         0,   0,
    };
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){7, 4, 4}, 8, (uint32_t[]){0, 96}};
    uint32_t size[3];
    spirv_group_size(words, COUNT_OF(words), "a", &constants, size);
    assert_memory_equal(size, ((uint32_t[]){4, 5, 6}), sizeof size);
    spirv_group_size(words, COUNT_OF(words), "b", NULL, size);
    assert_memory_equal(size, ((uint32_t[]){64, 1, 1}), sizeof size);
    spirv_group_size(words, COUNT_OF(words), "b", &constants, size);
    assert_int_equal(size[0], 96);
    for (size_t count = 0; count < 19; count++) {
        spirv_group_size(words, count, "a", NULL, size);
        assert_int_equal(size[0], 0);
    }
}

RUN_TESTS(cmocka_unit_test(stamps_survive_an_offset_a_period_drift_and_wraps),
          cmocka_unit_test(each_entry_point_has_its_own_group))
