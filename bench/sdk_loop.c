/* The SDK's loops, and those of what each is compared with. For each line "NAME COUNT" on stdin it runs one, and prints
 * the nanoseconds that an operation took on each thread. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pitot/marker.h>
#include <pitot/runtime.h>

#include "base/clock.h"
#include "sdk_loop.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "range_tracepoint.h"

enum {
    LINE_BYTES = 128
};

struct table {
    size_t size;
    int (*work)(int value);
};

static NOINLINE int work(int value)
{
    __asm__ volatile("");
    return value;
}

static int (*volatile plain_function)(int value) = work;
static const struct table original = {sizeof original, work};
static const void *published;
static pitot_runtime *runtime;
static const pitot_runtime_info info = {
    sizeof info, "bench", 0, &(const pitot_table_info){"main", &original, NULL, &published}, 1, NULL, 0, &runtime,
};

static void plain_call(long count)
{
    for (long i = 0; i < count; i++)
        plain_function(1);
}

static void table_call(long count)
{
    for (long i = 0; i < count; i++)
        ((const struct table *)pitot_runtime_table(&info, 0))->work(1);
}

static void marker_call(long count)
{
    for (long i = 0; i < count; i++)
        pitot_mark("mark");
}

static void pitot_range(long count)
{
    for (long i = 0; i < count; i++) {
        pitot_range_push("step");
        pitot_range_pop();
    }
}

/* One tracepoint for the whole range, which is the cheapest way to record one with LTTng. */
static void lttng_range(long count)
{
    if (!lttng_ust_tracepoint_enabled(pitot_bench, range))
        exit(EXIT_FAILURE);
    for (long i = 0; i < count; i++)
        lttng_ust_tracepoint(pitot_bench, range, "step", clock_ticks(CLOCK_SOURCE_CYCLES));
}

static const struct loop call_loops[] = {
    LOOP(plain_call), LOOP(table_call), LOOP(marker_call), LOOP(pitot_range), LOOP(lttng_range), {0},
};

static const struct loop *find_loop(const char *name)
{
    const struct loop *lists[] = {call_loops, buffer_loops, memory_loops};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct loop *loop = lists[i]; loop->name; loop++) {
            if (strcmp(loop->name, name) == 0)
                return loop;
        }
    }
    exit(EXIT_FAILURE);
}

int main(void)
{
    char line[LINE_BYTES];
    while (fgets(line, sizeof line, stdin) && strchr(line, ' ')) {
        long count = strtol(strchr(line, ' '), NULL, 10);
        const struct loop *loop = find_loop(strtok(line, " "));
        uint64_t start_ns = clock_ns();
        loop->run(count);
        printf("%.4f\n", (double)(clock_ns() - start_ns) / (double)count);
        fflush(stdout);
    }
    return 0;
}
