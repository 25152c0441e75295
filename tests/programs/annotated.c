/* A runtime that amends its spans, and gives attributes, dependencies and series. */
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include <pitot/marker.h>
#include <pitot/runtime.h>

#include "scenario.h"

#define OK(call) CHECK((call) == PITOT_OK)
#define INTEGER(name, value) (&(pitot_attribute){name, PITOT_TYPE_SIGNED, .integer = (value)})
#define TEXT(name, value) (&(pitot_attribute){name, PITOT_TYPE_STRING, .text = (value)})

static pitot_runtime *runtime;
static pitot_device *device;
static uint32_t queue;

static void start(void)
{
    static const pitot_operation_info wait = {.name = "wait", .role = PITOT_ROLE_WAIT};
    const pitot_runtime_info info = {sizeof info, "own", .operations = &wait, .operation_count = 1, .handle = &runtime};
    OK(pitot_runtime_register(&info));
    OK(pitot_device_add(runtime, &(pitot_device_info){.size = sizeof(pitot_device_info), .name = "chip"}, &device));
    OK(pitot_queue_add(device, &queue));
}

static const pitot_name *kernel(const char *text)
{
    const pitot_name *name;
    OK(pitot_name_intern(text, &name));
    return name;
}

static pitot_span launch(const char *name)
{
    const pitot_dispatch_info info = {sizeof info, device, queue, kernel(name), {8, 1, 1}, {2, 1, 1}, NULL};
    pitot_span span;
    OK(pitot_dispatch_begin(&info, &span));
    return span;
}

/* Returns its id. */
static uint64_t finish(pitot_span span)
{
    uint64_t id = pitot_span_id(span);
    uint64_t now_ns = pitot_ticks_to_ns(pitot_ticks());
    OK(pitot_span_end(span, PITOT_STATE_DONE, &(pitot_device_times){.start_ns = now_ns, .end_ns = now_ns + 1}));
    return id;
}

static void wait_for(uint64_t id)
{
    pitot_frame frame;
    OK(pitot_call_enter(&frame, runtime, 0, NULL));
    OK(pitot_call_add_dependency(&frame, id));
    OK(pitot_call_exit(&frame, 0, 0));
}

/* One of each kind of row, with the number as its value. Returns the id of the kernel, which follows `after_id`. */
static uint64_t step(const char *name, int64_t number, uint64_t after_id)
{
    pitot_span span = launch(name);
    OK(pitot_span_annotate(span, INTEGER("number", number), 1));
    OK(pitot_span_add_dependency(span, after_id));
    OK(pitot_series_add(runtime, device, "level", (double)number, 0));
    return finish(span);
}

static void types(void)
{
    static char long_text[10000];
    memset(long_text, 'x', sizeof long_text - 1);
    const pitot_attribute attributes[] = {
        {"signed", PITOT_TYPE_SIGNED, .integer = -3},       {"zero", PITOT_TYPE_UNSIGNED, .word = 0},
        {"huge", PITOT_TYPE_UNSIGNED, .word = UINT64_MAX},  {"least", PITOT_TYPE_SIGNED, .integer = INT64_MIN},
        {"handle", PITOT_TYPE_HANDLE, .word = 0xAB},        {"flags", PITOT_TYPE_FLAGS, .word = 5},
        {"real", PITOT_TYPE_DOUBLE, .real = 0.25},          {"nan", PITOT_TYPE_DOUBLE, .real = NAN},
        {"text", PITOT_TYPE_STRING, .text = "a \"b\"\xff"}, {"empty", PITOT_TYPE_STRING, .text = ""},
        {"null", PITOT_TYPE_STRING, .text = NULL},          {"long", PITOT_TYPE_STRING, .text = long_text},
    };
    start();
    pitot_span span = launch("k");
    OK(pitot_span_annotate(span, attributes, COUNT_OF(attributes)));
    finish(span);
}

/* Each has the attribute "of", which says what it is. The allocation is never released. */
static void owners(void)
{
    start();
    OK(pitot_kernel_annotate(kernel("k"), TEXT("of", "kernel"), 1));
    OK(pitot_kernel_annotate(kernel("unused"), TEXT("of", "unused"), 1));
    OK(pitot_range_push_with("pushed", TEXT("of", "pushed"), 1));
    const pitot_attribute of_started[] = {*TEXT("domain", "mine"), *TEXT("of", "started")};
    uint64_t started = pitot_range_start_with("started", of_started, COUNT_OF(of_started));
    OK(pitot_mark_with("mark", (pitot_attribute[]){*TEXT("of", "mark"), *INTEGER("domain", 7)}, 2));

    pitot_span copy;
    OK(pitot_copy_begin(&(pitot_copy_info){.size = sizeof(pitot_copy_info), .device = device, .queue = queue}, &copy));
    OK(pitot_span_annotate(copy, TEXT("of", "copy"), 1));
    OK(pitot_span_amend(copy, &(pitot_amendment){.size = sizeof(pitot_amendment), .bytes = 100}));
    uint64_t copy_id = finish(copy);
    pitot_span dispatch = launch("k");
    OK(pitot_span_annotate(dispatch, TEXT("of", "dispatch"), 1));
    OK(pitot_span_amend(dispatch, &(pitot_amendment){.size = sizeof(pitot_amendment), .grid = {16, 2, 1}}));
    OK(pitot_span_add_dependency(dispatch, copy_id));
    wait_for(finish(dispatch));
    finish(launch("k"));
    pitot_span allocation;
    OK(pitot_allocation_begin(&(pitot_allocation_info){sizeof(pitot_allocation_info), runtime, 1, 64}, &allocation));
    OK(pitot_span_annotate(allocation, TEXT("of", "allocation"), 1));
    OK(pitot_range_stop(started));
    OK(pitot_range_pop());
}

static void series(void)
{
    start();
    pitot_device *idle;
    OK(pitot_device_add(runtime, &(pitot_device_info){.size = sizeof(pitot_device_info), .name = "idle"}, &idle));
    uint64_t early = pitot_ticks();
    OK(pitot_mark("first"));
    finish(launch("k"));
    OK(pitot_series_add(runtime, device, "heat", 60.5, 0));
    OK(pitot_series_add(runtime, device, "heat", 0, early));
    OK(pitot_series_add(runtime, idle, "heat", -4, 0));
    OK(pitot_series_add(runtime, NULL, "depth", 3, 0));
    OK(pitot_series_add(runtime, NULL, "depth", NAN, 0));
    OK(pitot_mark("last"));
}

/* Three steps that are far apart, each after the one before. The second is in the range "middle", and the only one
 * that is not paused if the argument says so. */
static void steps(void)
{
    static const char *const names[] = {"a", "b", "c"};
    start();
    uint64_t id = 0;
    for (int64_t i = 0; i < (int64_t)COUNT_OF(names); i++)
        OK(pitot_kernel_annotate(kernel(names[i]), INTEGER("place", i), 1));
    for (int64_t i = 0; i < (int64_t)COUNT_OF(names); i++) {
        usleep(50000);
        if (has_argument("pausing"))
            OK(i == 1 ? pitot_resume() : pitot_pause());
        OK(pitot_range_push_with(i == 1 ? "middle" : "edge", INTEGER("number", i), 1));
        id = step(names[i], i, id);
        wait_for(id);
        OK(pitot_range_pop());
    }
}

/* It meets the test while the launch that it will cancel is open. */
static void cancelled(void)
{
    start();
    OK(pitot_kernel_annotate(kernel("refused"), INTEGER("place", 0), 1));
    uint64_t first = finish(launch("first"));
    pitot_span span = launch("refused");
    OK(pitot_span_annotate(span, INTEGER("number", 0), 1));
    OK(pitot_span_add_dependency(span, first));
    pitot_span last = launch("last");
    OK(pitot_span_add_dependency(last, pitot_span_id(span)));
    finish(last);
    meet_the_test("open");
    OK(pitot_span_end(span, PITOT_STATE_CANCELLED, NULL));
}

static void killed(void)
{
    start();
    OK(pitot_kernel_annotate(kernel("k"), INTEGER("place", 0), 1));
    OK(pitot_range_push_with("range", (pitot_attribute[]){*TEXT("domain", "mine"), *INTEGER("number", 2)}, 2));
    uint64_t first = step("k", 0, 0);
    pitot_span span = launch("k");
    OK(pitot_span_annotate(span, INTEGER("number", 1), 1));
    OK(pitot_span_add_dependency(span, first));
    kill(getpid(), SIGKILL);
}

static void forked(void)
{
    start();
    OK(pitot_kernel_annotate(kernel("k"), INTEGER("place", 0), 1));
    uint64_t before = step("k", 0, 0);
    pitot_span open = launch("k");
    pid_t child = fork();
    OK(pitot_span_annotate(open, INTEGER("number", child ? 1 : -1), 1));
    finish(open);
    step("k", child ? 3 : 5, step("k", child ? 2 : 4, before));
    if (!child)
        _exit(0);
    CHECK(waitpid(child, NULL, 0) == child);
}

static void *run_chain(void *index)
{
    uint64_t id = 0;
    for (int64_t i = 0; i < number_argument(1); i++) {
        OK(pitot_kernel_annotate(kernel("k"), INTEGER("place", 0), 1));
        id = step("k", (intptr_t)index * number_argument(1) + i, id);
    }
    return NULL;
}

/* So many threads each run a chain of so many steps. */
static void threads(void)
{
    start();
    run_threads(number_argument(0), run_chain);
}

/* Its first step has no dependency. */
static void burst(void)
{
    start();
    uint64_t id = step("k", 0, 0);
    meet_the_test("between");
    for (int64_t i = 1; i < number_argument(0); i++)
        id = step("k", i, id);
    meet_the_test("after");
}

static void annotate_field(pitot_span span, pitot_type type, int64_t value)
{
    OK(pitot_span_annotate(span, &(pitot_attribute){arguments[0], type, .integer = value}, 1));
}

static pitot_span handed_over;

static void *finish_handed_over(void *unused)
{
    finish(handed_over);
    return unused;
}

/* The argument names an integer field of a dispatch. The last launch gets it after the test has seen it, and hangs. */
static void field(void)
{
    start();
    finish(launch("without"));
    OK(pitot_kernel_annotate(kernel("of_kernel"), INTEGER(arguments[0], 32), 1));
    OK(pitot_kernel_annotate(kernel("replaced"), INTEGER(arguments[0], 32), 1));
    finish(launch("of_kernel"));
    launch("of_kernel");
    handed_over = launch("replaced");
    annotate_field(handed_over, PITOT_TYPE_UNSIGNED, 0);
    run_threads(1, finish_handed_over);
    pitot_span misfit = launch("misfit");
    annotate_field(misfit, PITOT_TYPE_SIGNED, INT64_MAX);
    annotate_field(misfit, PITOT_TYPE_HANDLE, 1);
    finish(misfit);
    pitot_span hung = launch("hung");
    meet_the_test("open");
    annotate_field(hung, PITOT_TYPE_SIGNED, -7);
    kill(getpid(), SIGKILL);
}

const struct scenario scenarios[] = {
    SCENARIO(types),
    SCENARIO(owners),
    SCENARIO(series),
    SCENARIO(steps),
    SCENARIO(cancelled),
    SCENARIO(killed),
    SCENARIO(forked),
    SCENARIO(threads),
    SCENARIO(burst),
    SCENARIO(field),
    {0},
};
