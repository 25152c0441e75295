/* The order in which counted commands run, against a model of a runtime that does what the actions say. */
#include "adapters/opencl/serial_order.h"

#include <string.h>

#include "testing.h"

enum {
    COMMANDS = 8,
    LANES = 3,
    NO_LANE = LANES,
};

/* What is true of a command, whatever the order believes. */
struct fact {
    size_t lane;
    bool is_added;
    bool is_ready;
    bool is_signalled;
    bool is_running;
    bool has_ended;
    bool is_freed;
    bool is_metered;
    bool has_overlapped; /* another ran between the start of its meter and its end */
    bool has_counts;
    bool was_told_spoiled;
    unsigned holds;
};

static struct {
    uint64_t now_ns;
    struct serial_order order;
    struct serial_device device;
    struct serial_lane lanes[LANES];
    struct serial_command commands[COMMANDS];
    struct fact facts[COMMANDS];
    bool is_ticking;
    unsigned callbacks;
    unsigned notices;
} world;

static uint64_t read_clock(void)
{
    return world.now_ns;
}

static void reset(bool is_prompt)
{
    memset(&world, 0, sizeof world);
    world.order.read_clock = read_clock;
    world.device.is_prompt = is_prompt;
}

static struct fact *fact_of(const struct serial_command *command)
{
    return &world.facts[command - world.commands];
}

static void note_overlaps(void)
{
    for (size_t i = 0; i < COMMANDS; i++) {
        for (size_t other = 0; other < COMMANDS; other++)
            world.facts[i].has_overlapped |= world.facts[i].is_metered && other != i && world.facts[other].is_running;
    }
}

static void give_signal(struct fact *fact)
{
    if (fact) {
        assert_false(fact->is_signalled);
        fact->is_signalled = true;
    }
}

static void act(struct serial_actions actions)
{
    if (actions.stop_counting) {
        struct fact *fact = fact_of(actions.stop_counting);
        assert_true(fact->is_metered);
        assert_false(fact->has_overlapped);
        fact->has_counts = true;
    }
    if (actions.start_counting) {
        fact_of(actions.start_counting)->is_metered = true;
        fact_of(actions.start_counting)->has_overlapped = false;
    }
    give_signal(actions.signal_admitted);
    give_signal(actions.signal_ended);
    if (actions.free) {
        struct fact *fact = fact_of(actions.free);
        assert_true(fact->has_ended && !fact->holds && !fact->is_freed);
        fact->is_freed = true;
    }
    assert_false(actions.start_ticking && world.is_ticking);
    world.is_ticking |= actions.start_ticking;
    world.notices += actions.tell_of_serializing;
    note_overlaps();
}

static void add_as(size_t index, size_t lane, bool is_counted, bool has_signal)
{
    struct fact *fact = &world.facts[index];
    *fact = (struct fact){.lane = lane, .is_added = true, .is_signalled = !has_signal};
    world.commands[index] =
        (struct serial_command){&world.device, lane == NO_LANE ? NULL : &world.lanes[lane], fact,
                                has_signal ? fact : NULL, .counting = is_counted ? COUNTING_WANTED : COUNTING_OFF};
    act(serial_on_added(&world.order, &world.commands[index]));
}

static void make_ready(size_t index)
{
    world.facts[index].is_ready = true;
    struct serial_command *command = serial_find(&world.order, world.commands[index].number);
    assert_true((command == NULL) == world.facts[index].is_freed);
    if (command)
        act(serial_on_ready(&world.order, command));
}

static void add_ready(size_t index, size_t lane)
{
    add_as(index, lane, true, true);
    make_ready(index);
}

static void run(size_t index)
{
    assert_true(world.facts[index].is_signalled);
    world.facts[index].is_running = true;
    note_overlaps();
    if (world.commands[index].counting != COUNTING_OFF)
        act(serial_on_running(&world.order, &world.commands[index], world.device.is_prompt));
}

static void end(size_t index)
{
    world.facts[index].is_running = false;
    world.facts[index].has_ended = true;
    struct serial_actions actions = serial_on_ended(&world.order, &world.commands[index]);
    world.facts[index].was_told_spoiled = actions.tell_of_spoiled_counts;
    act(actions);
}

static void hold(size_t index)
{
    assert_ptr_equal(serial_hold(&world.order, &world.facts[index]), &world.commands[index]);
    world.facts[index].holds++;
}

static void release(size_t index)
{
    world.facts[index].holds--;
    act(serial_on_released(&world.order, &world.commands[index]));
}

static void enter_callback(void)
{
    world.callbacks++;
    act(serial_on_callback_entered(&world.order));
}

static void leave_callback(void)
{
    world.callbacks--;
    serial_on_callback_left(&world.order);
}

static void pass_time(uint64_t ns)
{
    world.now_ns += ns;
    for (enum serial_next_tick next = TICK_AT_ONCE; world.is_ticking && next == TICK_AT_ONCE;) {
        act(serial_on_tick(&world.order, &next));
        world.is_ticking = next != TICK_NEVER;
    }
}

TEST(the_oldest_ready_command_runs_alone_and_a_blocked_one_holds_none_back)
{
    reset(true);
    add_as(0, 0, true, true);
    add_ready(1, 1);
    add_ready(2, 2);
    assert_true(serial_has_unready(&world.order));
    make_ready(0);
    assert_false(serial_has_unready(&world.order));
    static const size_t expected[] = {1, 0, 2};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        for (size_t later = i + 1; later < COUNT_OF(expected); later++)
            assert_false(world.facts[expected[later]].is_signalled);
        run(expected[i]);
        end(expected[i]);
        assert_true(world.facts[expected[i]].has_counts);
    }
    assert_int_equal(world.notices, 1);
}

TEST(one_lane_needs_no_ticks_and_no_notice)
{
    reset(true);
    add_ready(0, 0);
    add_ready(1, 0);
    assert_false(world.is_ticking);
    assert_int_equal(world.notices, 0);
}

TEST(a_command_that_cannot_be_held_back_does_not_block_its_own_lane_for_good)
{
    reset(true);
    add_ready(0, 0);
    add_ready(1, 0);
    add_as(2, 0, true, false);
    run(0);
    end(0);
    pass_time(SERIAL_PATIENCE_NS + 1);
    assert_true(world.facts[1].is_signalled);
}

TEST(counting_starts_at_admission_until_the_device_is_seen_to_be_prompt)
{
    reset(false);
    add_ready(0, 0);
    add_ready(1, 0);
    assert_true(world.facts[0].is_metered);
    assert_ptr_equal(serial_on_running(&world.order, &world.commands[0], true).start_counting, &world.commands[0]);
    end(0);
    assert_true(world.facts[1].is_signalled && !world.facts[1].is_metered);
    run(1);
    assert_true(world.facts[1].is_metered);
}

TEST(a_held_command_keeps_the_next_waiting_beyond_its_end)
{
    reset(true);
    add_ready(0, 0);
    add_ready(1, 0);
    hold(0);
    run(0);
    end(0);
    assert_false(world.facts[1].is_signalled);
    assert_null(serial_hold(&world.order, &world.facts[0]));
    release(0);
    assert_true(world.facts[0].is_freed && world.facts[1].is_signalled);
}

TEST(an_overdue_command_lets_other_lanes_go_on_with_unknown_counts)
{
    reset(true);
    add_ready(0, 0);
    add_ready(1, 0);
    add_ready(2, 1);
    run(0);
    pass_time(SERIAL_PATIENCE_NS);
    assert_false(world.facts[2].is_signalled);
    pass_time(1);
    assert_int_equal(world.commands[0].state, SERIAL_RUNAWAY);
    run(2);
    end(2);
    assert_false(world.facts[1].is_signalled);
    end(0);
    run(1);
    end(1);
    assert_true(world.facts[0].was_told_spoiled && world.facts[2].was_told_spoiled && world.facts[1].has_counts);
}

TEST(an_overdue_command_that_has_not_started_spoils_nothing)
{
    reset(true);
    add_ready(0, 0);
    add_ready(1, 1);
    pass_time(SERIAL_PATIENCE_NS + 1);
    assert_int_equal(world.commands[0].state, SERIAL_PASSED_OVER);
    run(1);
    end(1);
    assert_true(world.facts[1].has_counts);
}

TEST(behind_a_stuck_callback_every_command_gets_its_signal)
{
    reset(true);
    add_ready(0, 0);
    add_ready(1, 0);
    add_as(2, 0, true, true);
    enter_callback();
    pass_time(SERIAL_PATIENCE_NS);
    assert_false(world.facts[1].is_signalled);
    pass_time(1);
    assert_int_equal(world.commands[1].state, SERIAL_ADMITTED);
    assert_int_equal(world.commands[2].state, SERIAL_RELEASED_EARLY);
    leave_callback();
    for (size_t i = 0; i < 3; i++) {
        run(i);
        end(i);
        assert_true(world.facts[i].was_told_spoiled);
    }
}

TEST(a_command_that_fails_while_it_waits_gives_back_its_signal)
{
    reset(true);
    add_as(0, 0, true, true);
    end(0);
    assert_true(world.facts[0].is_signalled && world.facts[0].is_freed && !world.facts[0].has_counts);
}

/* The runtime starts the commands of a lane in order. */
static bool may_run(size_t index)
{
    const struct fact *fact = &world.facts[index];
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (fact->lane != NO_LANE && world.facts[earlier].lane == fact->lane && !world.facts[earlier].has_ended)
            return false;
    }
    return fact->is_ready && fact->is_signalled && !fact->is_running && !fact->has_ended;
}

static bool may_become_ready(size_t index)
{
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (world.facts[earlier].lane == world.facts[index].lane && !world.facts[earlier].is_ready)
            return false;
    }
    return !world.facts[index].is_ready;
}

/* Without `has_trouble`, no time passes and nothing fails. */
static void take_random_step(uint64_t *seed, bool has_trouble)
{
    size_t index = random_below(seed, COMMANDS);
    struct fact *fact = &world.facts[index];
    uint64_t choice = random_below(seed, 16);
    if (!fact->is_added) {
        if (index == 0 || fact[-1].is_added)
            add_as(index, random_below(seed, LANES + 1), choice % 4 != 0, !has_trouble || choice != 1);
    } else if (choice < 3 && may_become_ready(index)) {
        make_ready(index);
    } else if (choice < 7 && may_run(index)) {
        run(index);
    } else if ((choice == 7 && fact->is_running) ||
               (choice == 8 && has_trouble && !fact->has_ended && random_below(seed, 4) == 0)) {
        end(index);
    } else if (choice == 9 && !fact->has_ended) {
        hold(index);
    } else if (choice == 10 && fact->holds) {
        release(index);
    } else if (choice == 11 && random_below(seed, 2)) {
        enter_callback();
    } else if (choice == 12 && world.callbacks) {
        leave_callback();
    } else if (choice == 13) {
        pass_time(has_trouble ? random_below(seed, SERIAL_PATIENCE_NS) : 0);
    }
}

/* The program gives all that it owes, and the runtime runs what it may. */
static void finish(bool has_trouble)
{
    while (world.callbacks)
        leave_callback();
    for (size_t i = 0; i < COMMANDS; i++) {
        if (!world.facts[i].is_added)
            add_as(i, NO_LANE, true, true);
        if (!world.facts[i].is_ready)
            make_ready(i);
        while (world.facts[i].holds)
            release(i);
    }
    for (size_t step = 0; step < (size_t)2 * COMMANDS * COMMANDS; step++) {
        size_t index = step % COMMANDS;
        if (may_run(index))
            run(index);
        if (world.facts[index].is_running)
            end(index);
        pass_time(has_trouble ? SERIAL_PATIENCE_NS / COMMANDS : 0);
    }
}

/* act() checks that no counts are given for a command that overlapped another, and that nothing is done twice. */
static void play(uint64_t seed, bool has_trouble, unsigned *seen_states)
{
    reset(random_below(&seed, 2));
    for (uint64_t steps = random_below(&seed, 600); steps > 0; steps--) {
        take_random_step(&seed, has_trouble);
        unsigned in_state[SERIAL_STATE_COUNT] = {0};
        for (const struct serial_command *command = world.order.oldest; command; command = command->next) {
            in_state[command->state]++;
            *seen_states |= 1U << command->state;
        }
        assert_memory_equal(in_state, world.order.in_state, sizeof in_state);
    }
    finish(has_trouble);
    for (size_t i = 0; i < COMMANDS; i++) {
        const struct fact *fact = &world.facts[i];
        assert_true(fact->is_signalled && fact->is_freed);
        assert_true(has_trouble || (!fact->was_told_spoiled && fact->has_counts == fact->is_metered));
    }
    for (size_t i = 0; i < LANES; i++)
        assert_int_equal(world.lanes[i].overdue_count, 0);
    assert_false(world.order.oldest || world.order.newest || world.is_ticking);
}

TEST(in_any_order_of_timely_events_all_commands_end_and_none_is_spoiled)
{
    unsigned seen_states = 0;
    for (uint64_t seed = 0; seed < 1000; seed++)
        play(seed, false, &seen_states);
    assert_int_equal(seen_states,
                     1U << SERIAL_BLOCKED | 1U << SERIAL_READY | 1U << SERIAL_ADMITTED | 1U << SERIAL_RUNNING);
}

TEST(in_any_order_of_delays_and_failures_all_commands_end_and_counts_are_their_own)
{
    unsigned seen_states = 0;
    for (uint64_t seed = 0; seed < 5000; seed++)
        play(seed, true, &seen_states);
    assert_int_equal(seen_states, (1U << SERIAL_STATE_COUNT) - 1);
}

RUN_TESTS(cmocka_unit_test(the_oldest_ready_command_runs_alone_and_a_blocked_one_holds_none_back),
          cmocka_unit_test(one_lane_needs_no_ticks_and_no_notice),
          cmocka_unit_test(a_command_that_cannot_be_held_back_does_not_block_its_own_lane_for_good),
          cmocka_unit_test(counting_starts_at_admission_until_the_device_is_seen_to_be_prompt),
          cmocka_unit_test(a_held_command_keeps_the_next_waiting_beyond_its_end),
          cmocka_unit_test(an_overdue_command_lets_other_lanes_go_on_with_unknown_counts),
          cmocka_unit_test(an_overdue_command_that_has_not_started_spoils_nothing),
          cmocka_unit_test(behind_a_stuck_callback_every_command_gets_its_signal),
          cmocka_unit_test(a_command_that_fails_while_it_waits_gives_back_its_signal),
          cmocka_unit_test(in_any_order_of_timely_events_all_commands_end_and_none_is_spoiled),
          cmocka_unit_test(in_any_order_of_delays_and_failures_all_commands_end_and_counts_are_their_own))
