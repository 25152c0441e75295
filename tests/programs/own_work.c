/* Makes two spans first thing in the process, in a thread and in a forked child. It stands in for the functions that
 * Pitot's slow work calls, and after each span reports a call "witness" that starts when the latest of them returned.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <pitot/marker.h>
#include <pitot/runtime.h>

#include "scenario.h"

enum {
    CALL,
    WITNESS,
};

static pitot_runtime *runtime;
static pitot_dispatch_info kernel = {.size = sizeof kernel};
static void (*make_span)(void);
static _Thread_local uint64_t work_ticks;

PITOT_API int memfd_create(const char *name, unsigned flags)
{
    int file = (int)syscall(SYS_memfd_create, name, flags);
    work_ticks = pitot_ticks();
    return file;
}

/* Pitot asks for a new thread's name. */
PITOT_API int prctl(int option, ...)
{
    va_list rest;
    va_start(rest, option);
    int result = (int)syscall(SYS_prctl, option, va_arg(rest, long), 0, 0, 0);
    va_end(rest);
    work_ticks = pitot_ticks();
    return result;
}

PITOT_API int backtrace(void **array, int size)
{
    int count = ((__typeof__(backtrace) *)dlsym(RTLD_NEXT, "backtrace"))(array, size);
    work_ticks = pitot_ticks();
    return count;
}

static void *make_two(void *unused)
{
    work_ticks = 0;
    for (int i = 0; i < 2; i++) {
        make_span();
        CHECK(pitot_call_record(&(pitot_call_info){sizeof(pitot_call_info), runtime, WITNESS, NULL, work_ticks,
                                                   work_ticks}) == PITOT_OK);
    }
    return unused;
}

static void everywhere(void (*make)(void))
{
    static const pitot_operation_info operations[] = {[CALL] = {.name = "call"}, [WITNESS] = {.name = "witness"}};
    CHECK(pitot_runtime_register(&(pitot_runtime_info){sizeof(pitot_runtime_info), "own", 0, NULL, 0, operations,
                                                       COUNT_OF(operations), &runtime}) == PITOT_OK);
    pitot_device_add(runtime, &(pitot_device_info){sizeof(pitot_device_info), .name = "device"}, &kernel.device);
    pitot_name_intern("kernel", &kernel.name);
    make_span = make;
    make_two(NULL);
    run_threads(1, make_two);
    pid_t child = fork();
    if (child == 0) {
        make_two(NULL);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void make_call(void)
{
    pitot_frame frame;
    pitot_call_enter(&frame, runtime, CALL, NULL);
    pitot_call_exit(&frame, 0, 0);
}

static void make_launch(void)
{
    pitot_frame frame;
    pitot_span span;
    pitot_call_enter(&frame, runtime, CALL, NULL);
    pitot_dispatch_begin(&kernel, &span);
    pitot_call_exit(&frame, 0, 0);
    pitot_span_end(span, PITOT_STATE_DONE, NULL);
}

static void make_pushed(void)
{
    pitot_range_push("pushed");
    pitot_range_pop();
}

static void make_started(void)
{
    pitot_range_stop(pitot_range_start("started"));
}

static void make_allocation(void)
{
    pitot_span span;
    pitot_allocation_begin(&(pitot_allocation_info){sizeof(pitot_allocation_info), runtime, 1, 1}, &span);
    pitot_span_end(span, PITOT_STATE_DONE, NULL);
}

#define EVERYWHERE(kind)         \
    static void kind(void)       \
    {                            \
        everywhere(make_##kind); \
    }

EVERYWHERE(call)
EVERYWHERE(launch)
EVERYWHERE(pushed)
EVERYWHERE(started)
EVERYWHERE(allocation)

const struct scenario scenarios[] = {
    SCENARIO(call), SCENARIO(launch), SCENARIO(pushed), SCENARIO(started), SCENARIO(allocation), {0},
};
