#include <pitot/marker.h>
#include <pitot/runtime.h>
#include <pitot/tool.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "testing.h"

#define OK(call) assert_int_equal(call, PITOT_OK)
#define INTEGER(name, value) (&(pitot_attribute){name, PITOT_TYPE_SIGNED, .integer = (value)})

enum {
    ANNOTATION_KINDS = PITOT_KIND_ATTRIBUTE | PITOT_KIND_DEPENDENCY,
    THREADS = 4,
    ROUNDS = 500,
};

static pitot_tool *tool;
static pitot_runtime *runtime;
static pitot_device *device;
static pitot_context *context;
static uint64_t first_id; /* the log calls these two #0 and #1 */
static uint64_t second_id;
static char log_text[4096];

pitot_status pitot_tool_initialize(pitot_tool *given)
{
    tool = given;
    return PITOT_OK;
}

static const char *label(uint64_t id)
{
    return id == first_id ? "#0" : id == second_id ? "#1" : "other";
}

static void log_record(const pitot_record *record, void *user)
{
    (void)user;
    size_t length = strlen(log_text);
    char *end = log_text + length;
    size_t room = sizeof log_text - length;
    const pitot_attribute_details *attribute = &record->attribute;
    if (record->kind == PITOT_KIND_SERIES)
        snprintf(end, room, "%s@%s=%g ", record->name, record->series.device ? record->series.device->name : "",
                 record->series.value);
    else if (record->kind == PITOT_KIND_DEPENDENCY)
        snprintf(end, room, "%s>%s ", label(record->dependency.owner_id), label(record->dependency.after_id));
    else if (record->kind != PITOT_KIND_ATTRIBUTE)
        snprintf(end, room, "end:%s ", record->name);
    else if (attribute->value.type == PITOT_TYPE_STRING)
        snprintf(end, room, "%s.%s=%s ", label(attribute->owner_id), record->name, attribute->value.text);
    else
        snprintf(end, room, "%s.%s=%" PRId64 " ", attribute->kernel ? attribute->kernel : label(attribute->owner_id),
                 record->name, attribute->value.integer);
}

static void log_batch(const pitot_record *const *records, size_t count, void *user)
{
    for (size_t i = 0; i < count; i++)
        log_record(records[i], user);
}

static int set_up(void **state)
{
    (void)state;
    static const pitot_operation_info wait = {.name = "wait"};
    const pitot_runtime_info info = {sizeof info, "own", .operations = &wait, .operation_count = 1, .handle = &runtime};
    OK(pitot_runtime_register(&info));
    OK(pitot_device_add(runtime, &(pitot_device_info){.size = sizeof(pitot_device_info), .name = "chip"}, &device));
    if (context)
        OK(pitot_context_stop(context));
    log_text[0] = '\0';
    first_id = second_id = 0;
    return 0;
}

static void listen_with(pitot_context_options options)
{
    options.size = sizeof options;
    options.kinds = ANNOTATION_KINDS | PITOT_KIND_SERIES | PITOT_KIND_DISPATCH | PITOT_KIND_CALL | PITOT_KIND_RANGE;
    OK(pitot_context_create(tool, &options, &context));
    OK(pitot_context_start(context));
}

static const pitot_name *kernel(const char *text)
{
    const pitot_name *name = NULL;
    (void)pitot_name_intern(text, &name);
    return name;
}

static pitot_span launch(const char *name)
{
    const pitot_dispatch_info info = {sizeof info, device, .name = kernel(name)};
    pitot_span span;
    (void)pitot_dispatch_begin(&info, &span);
    return span;
}

static void run(const char *name)
{
    (void)pitot_span_end(launch(name), PITOT_STATE_DONE, NULL);
}

static void say_one_of_each(void)
{
    char text[] = "tiled";
    OK(pitot_kernel_annotate(kernel("each"), INTEGER("stages", 3), 1));
    pitot_span first = launch("each");
    pitot_span second = launch("each");
    first_id = pitot_span_id(first);
    second_id = pitot_span_id(second);
    OK(pitot_span_annotate(first, &(pitot_attribute){"method", PITOT_TYPE_STRING, .text = text}, 1));
    explicit_bzero(text, sizeof text);
    OK(pitot_span_end(first, PITOT_STATE_DONE, NULL));
    OK(pitot_span_add_dependency(second, first_id));
    OK(pitot_span_end(second, PITOT_STATE_DONE, NULL));
    pitot_frame frame;
    OK(pitot_call_enter(&frame, runtime, 0, NULL));
    OK(pitot_call_add_dependency(&frame, second_id));
    OK(pitot_call_exit(&frame, 0, 0));
    OK(pitot_mark_with("mark", INTEGER("step", 4), 1));
    OK(pitot_series_add(runtime, device, "heat", 0.5, 0));
}

static const char one_of_each[] =
    "each.stages=3 #0.method=tiled end:each #1>#0 end:each other>#1 end:wait other.step=4 end:mark heat@chip=0.5 ";

TEST(a_callback_gets_each_kind_before_the_end_of_its_owner)
{
    listen_with((pitot_context_options){.on_end = log_record});
    say_one_of_each();
    assert_string_equal(log_text, one_of_each);
}

static pitot_buffer *listen_with_buffer(void)
{
    const pitot_buffer_options options = {sizeof options, log_batch, .bytes = 16384};
    pitot_buffer *buffer;
    OK(pitot_buffer_create(tool, &options, &buffer));
    listen_with((pitot_context_options){.buffer = buffer});
    return buffer;
}

TEST(a_buffer_gets_each_kind_with_a_copy_of_its_text)
{
    pitot_buffer *buffer = listen_with_buffer();
    say_one_of_each();
    OK(pitot_buffer_destroy(buffer));
    assert_string_equal(log_text, one_of_each);
}

TEST(a_buffer_cuts_a_text_that_is_too_long_for_it)
{
    static char text[2000];
    memset(text, 'x', sizeof text - 1);
    pitot_buffer *buffer = listen_with_buffer();
    OK(pitot_mark_with("mark", &(pitot_attribute){"long", PITOT_TYPE_STRING, .text = text}, 1));
    OK(pitot_buffer_destroy(buffer));
    assert_non_null(strstr(log_text, "xx[cut] end:mark"));
    assert_true(strlen(log_text) > 800);
}

static bool decline(const pitot_record *record, void *user)
{
    (void)user;
    return strcmp(record->name, "declined") != 0;
}

TEST(a_tool_hears_nothing_of_an_owner_that_it_declined)
{
    listen_with((pitot_context_options){.on_begin = decline, .on_end = log_record});
    OK(pitot_kernel_annotate(kernel("declined"), INTEGER("stages", 3), 1));
    run("declined");
    OK(pitot_mark_with("declined", INTEGER("step", 4), 1));
    assert_string_equal(log_text, "");
}

TEST(a_pause_keeps_back_series_but_not_the_attributes_of_what_had_begun)
{
    listen_with((pitot_context_options){.on_end = log_record});
    pitot_span span = launch("paused");
    OK(pitot_context_pause(context, true));
    OK(pitot_series_add(runtime, NULL, "heat", 1, 0));
    OK(pitot_span_annotate(span, INTEGER("rows", 2), 1));
    OK(pitot_span_end(span, PITOT_STATE_DONE, NULL));
    assert_string_equal(log_text, "other.rows=2 end:paused ");
}

TEST(a_context_hears_of_a_kernels_attribute_once_for_each_value)
{
    OK(pitot_kernel_annotate(kernel("k"), (pitot_attribute[]){*INTEGER("a", 1), *INTEGER("b", 1)}, 2));
    listen_with((pitot_context_options){.on_end = log_record});
    run("k");
    OK(pitot_kernel_annotate(kernel("k"), INTEGER("a", 1), 1));
    run("k");
    OK(pitot_kernel_annotate(kernel("k"), INTEGER("b", 2), 1));
    run("k");
    OK(pitot_context_stop(context));
    listen_with((pitot_context_options){.on_end = log_record});
    run("k");
    assert_string_equal(log_text, "k.a=1 k.b=1 end:k end:k k.b=2 end:k k.a=1 k.b=2 end:k ");
}

static _Atomic int heard[THREADS * ROUNDS];

static void count_attribute(const pitot_record *record, void *user)
{
    (void)user;
    if (record->kind == PITOT_KIND_ATTRIBUTE)
        heard[record->attribute.value.integer]++;
}

static void *annotate_and_run(void *index)
{
    char name[] = {(char)('a' + (intptr_t)index), '\0'};
    for (intptr_t i = 0; i < ROUNDS; i++) {
        (void)pitot_kernel_annotate(kernel("shared"), INTEGER(name, (intptr_t)index * ROUNDS + i), 1);
        run("shared");
    }
    return NULL;
}

TEST(each_value_is_heard_once_while_threads_annotate_and_launch_one_kernel)
{
    listen_with((pitot_context_options){.on_end = count_attribute});
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, annotate_and_run, (void *)i), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < COUNT_OF(heard); i++)
        assert_int_equal(heard[i], 1);
}

static void expect_refusal(pitot_status status, pitot_status expected, const char *cause)
{
    assert_int_equal(status, expected);
    assert_non_null(strstr(pitot_last_error(), cause));
}

TEST(bad_input_is_refused_with_its_cause_and_delivers_nothing)
{
    listen_with((pitot_context_options){.on_end = log_record});
    pitot_span span = launch("bad");
    const pitot_attribute untyped[] = {*INTEGER("good", 1), {.name = "untyped"}};
    const pitot_amendment bytes = {.size = sizeof bytes, .bytes = 1};
    expect_refusal(pitot_span_annotate(span, untyped, 2), PITOT_ERROR_ARGUMENT, "'untyped'");
    expect_refusal(pitot_span_annotate(span, INTEGER(NULL, 1), 1), PITOT_ERROR_ARGUMENT, "no name");
    expect_refusal(pitot_span_annotate(span, NULL, 1), PITOT_ERROR_ARGUMENT, "NULL");
    expect_refusal(pitot_kernel_annotate(kernel("bad"), untyped, 2), PITOT_ERROR_ARGUMENT, "'untyped'");
    expect_refusal(pitot_kernel_annotate(NULL, untyped, 1), PITOT_ERROR_ARGUMENT, "NULL");
    expect_refusal(pitot_range_push_with("range", untyped, 2), PITOT_ERROR_ARGUMENT, "'untyped'");
    OK(pitot_range_pop());
    assert_int_equal(pitot_range_start_with("range", untyped, 2), 0);
    expect_refusal(pitot_span_amend(span, &bytes), PITOT_ERROR_ARGUMENT, "no bytes");
    expect_refusal(pitot_span_amend(span, &(pitot_amendment){0}), PITOT_ERROR_SIZE, "size");
    expect_refusal(pitot_span_add_dependency(span, pitot_span_id(span)), PITOT_ERROR_ARGUMENT, "itself");
    expect_refusal(pitot_call_add_dependency(NULL, 1), PITOT_ERROR_ARGUMENT, "NULL");
    expect_refusal(pitot_series_add(runtime, NULL, "", 0, 0), PITOT_ERROR_ARGUMENT, "a name");
    expect_refusal(pitot_series_add(NULL, device, "heat", 0, 0), PITOT_ERROR_ARGUMENT, "NULL");
    OK(pitot_span_end(span, PITOT_STATE_DONE, NULL));
    assert_int_equal(pitot_span_id(span), 0);
    expect_refusal(pitot_span_annotate(span, untyped, 1), PITOT_ERROR_HANDLE, "ended");
    expect_refusal(pitot_span_amend(span, &bytes), PITOT_ERROR_HANDLE, "ended");
    expect_refusal(pitot_span_add_dependency(span, 1), PITOT_ERROR_HANDLE, "ended");
    assert_string_equal(log_text, "end:bad ");
}

RUN_TESTS(cmocka_unit_test_setup(a_callback_gets_each_kind_before_the_end_of_its_owner, set_up),
          cmocka_unit_test_setup(a_buffer_gets_each_kind_with_a_copy_of_its_text, set_up),
          cmocka_unit_test_setup(a_buffer_cuts_a_text_that_is_too_long_for_it, set_up),
          cmocka_unit_test_setup(a_tool_hears_nothing_of_an_owner_that_it_declined, set_up),
          cmocka_unit_test_setup(a_pause_keeps_back_series_but_not_the_attributes_of_what_had_begun, set_up),
          cmocka_unit_test_setup(a_context_hears_of_a_kernels_attribute_once_for_each_value, set_up),
          cmocka_unit_test_setup(each_value_is_heard_once_while_threads_annotate_and_launch_one_kernel, set_up),
          cmocka_unit_test_setup(bad_input_is_refused_with_its_cause_and_delivers_nothing, set_up))
