#include "events/stacks.h"

#include <string.h>

#include "events/definitions.h"
#include "model/schema.h"
#include "recorder/intake.h"
#include "scratch_stream.h"
#include "testing.h"
#include "transport/wire.h"

#define STACK (FIRST_STACK_ID + 1)

static void add_frame(struct scratch *scratch, struct frame_record fields, const char *function, const char *file)
{
    stream_append_texts(scratch->writer, RECORD_FRAME, &fields, (const char *[]){function, file}, 2);
}

static void add_stack(struct scratch *scratch, struct stack_record fields, const uint64_t *frames, uint32_t count)
{
    stream_append(scratch->writer,
                  &(struct record){.kind = RECORD_STACK, .fields = &fields, .values = frames, .value_count = count});
}

/* Ends the stream. For free(). */
static char *read_stack(struct scratch *scratch)
{
    stream_close(scratch->writer, &(struct ending_record){0});
    struct trace trace;
    struct definitions definitions;
    assert_true(trace_open(&trace, scratch->directory));
    definitions_load(&definitions, &trace, trace.processes.items[0], false);
    const char *stack = definitions_stack(&definitions, STACK);
    assert_non_null(stack);
    char *copy = strdup(stack);
    definitions_free(&definitions);
    trace_close(&trace);
    scratch_remove(scratch);
    return copy;
}

static void expect_stack(struct scratch *scratch, const char *expected)
{
    char *stack = read_stack(scratch);
    assert_string_equal(stack, expected);
    free(stack);
}

TEST(a_frame_reads_with_as_much_as_is_known_of_it)
{
    struct scratch scratch = scratch_create();
    add_stack(&scratch, (struct stack_record){.id = STACK}, (uint64_t[]){1, 3, 4, 5, 6, 99, 7}, 7);
    stream_flush(scratch.writer);
    add_frame(&scratch, (struct frame_record){1, .line = 4, .inlined_into = 2}, "inner", "app.c");
    add_frame(&scratch, (struct frame_record){2, .line = 5}, "outer", "app.c");
    add_frame(&scratch, (struct frame_record){3, .line = 6, .is_near = 1, .function_offset = stored_integer(0x1c)},
              "near", "app.c");
    add_frame(&scratch, (struct frame_record){4, .line = 7, .is_near = 1}, "construct", "app.c");
    add_frame(&scratch, (struct frame_record){5, .function_offset = stored_integer(0)}, "bare", "");
    add_frame(&scratch, (struct frame_record){6, .module = 1, .offset = 0x1234}, "", "");
    add_frame(&scratch, (struct frame_record){7, .function_offset = stored_integer(0x20)}, "_start", "");
    stream_flush(scratch.writer);
    stream_append_texts(scratch.writer, RECORD_MODULE, &(struct module_record){1}, (const char *[]){"/bin/app"}, 1);
    expect_stack(&scratch, "inner (app.c:4)\nouter (app.c:5)\nnear+0x1c (near app.c:6)\nconstruct (near app.c:7)\n"
                           "bare+0x0\napp+0x1234\n(unknown)");
}

TEST(a_deep_stack_goes_on_in_its_outer_parts)
{
    enum {
        PARTS = 10,
        DEPTH = PARTS * RECORD_MAX_VALUES
    };
    struct scratch scratch = scratch_create();
    uint64_t frames[DEPTH];
    char expected[DEPTH * sizeof "\nf (a.py:999)"];
    size_t length = 0;
    for (unsigned i = 0; i < DEPTH; i++) {
        frames[i] = i + 1;
        add_frame(&scratch, (struct frame_record){frames[i], .line = i + 1}, "f", "a.py");
        length += (size_t)snprintf(expected + length, sizeof expected - length, "%sf (a.py:%u)", i ? "\n" : "", i + 1);
    }
    for (uint64_t part = 0; part < PARTS; part++)
        add_stack(&scratch, (struct stack_record){STACK + part, part + 1 < PARTS ? STACK + part + 1 : 0},
                  frames + part * RECORD_MAX_VALUES, RECORD_MAX_VALUES);
    expect_stack(&scratch, expected);
}

TEST(circles_in_a_damaged_stream_end)
{
    struct scratch scratch = scratch_create();
    add_stack(&scratch, (struct stack_record){STACK, STACK}, NULL, 0);
    expect_stack(&scratch, "");

    scratch = scratch_create();
    add_frame(&scratch, (struct frame_record){1, .inlined_into = 1}, "f", "");
    add_stack(&scratch, (struct stack_record){STACK, STACK}, (uint64_t[]){1}, 1);
    char *stack = read_stack(&scratch);
    assert_memory_equal(stack, "f\nf\n", strlen("f\nf\n"));
    free(stack);
}

TEST(a_stack_that_was_stored_as_a_string_reads_as_it_is)
{
    struct scratch scratch = scratch_create();
    const char *text = "inner (app.c:4)\napp+0x1234";
    stream_append_texts(scratch.writer, RECORD_STRING, &(struct string_record){STACK, 0}, &text, 1);
    expect_stack(&scratch, text);
}

static void send_place(struct intake *intake, uint64_t id, uint64_t offset)
{
    struct {
        struct wire_header header;
        struct frame_record frame;
        char path[16];
    } wire = {{sizeof wire / WIRE_WORD_BYTES, RECORD_FRAME, 0, 0}, {.id = id, .offset = offset}, "/absent/app"};
    intake_take(1, &wire, sizeof wire, intake);
}

TEST(a_stack_may_reach_the_recorder_before_the_frames_that_another_thread_sent)
{
    struct scratch scratch = scratch_create();
    struct intake intake = {.writer = scratch.writer, .stop_ticks = UINT64_MAX};
    struct {
        struct wire_header header;
        struct stack_record stack;
        uint64_t frames[2];
    } wire = {{sizeof wire / WIRE_WORD_BYTES, RECORD_STACK, 2, 0}, {.id = STACK}, {4, 3}};
    intake_take(2, &wire, sizeof wire, &intake);
    stream_flush(scratch.writer);
    send_place(&intake, 3, 0x30);
    send_place(&intake, 4, 0x40);
    assert_int_equal(intake.damaged_pieces, 0);
    intake_free(&intake);
    stream_flush(scratch.writer);

    struct stream stream;
    assert_int_equal(stream_open(&stream, scratch.path), STREAM_OK);
    assert_int_equal(stream_count_records(&stream, KIND_BIT(RECORD_MODULE)), 1);
    stream_free(&stream);
    expect_stack(&scratch, "app+0x40\napp+0x30");
}

RUN_TESTS(cmocka_unit_test(a_frame_reads_with_as_much_as_is_known_of_it),
          cmocka_unit_test(a_deep_stack_goes_on_in_its_outer_parts), cmocka_unit_test(circles_in_a_damaged_stream_end),
          cmocka_unit_test(a_stack_that_was_stored_as_a_string_reads_as_it_is),
          cmocka_unit_test(a_stack_may_reach_the_recorder_before_the_frames_that_another_thread_sent))
