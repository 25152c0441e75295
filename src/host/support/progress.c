/* A line of progress on stderr. */
#include "support/progress.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define FIRST_DELAY_NS (300 * NS_PER_MS)
#define UPDATE_NS (100 * NS_PER_MS)

static struct {
    const char *activity; /* NULL while there is nothing to show */
    uint64_t total;
    uint64_t done;
    uint64_t next_update_ns;
} progress;

static atomic_bool is_on_screen;

void progress_begin(const char *activity, uint64_t total)
{
    progress.activity = total && isatty(STDERR_FILENO) ? activity : NULL;
    progress.total = total;
    progress.done = 0;
    progress.next_update_ns = clock_ns() + FIRST_DELAY_NS;
}

void progress_advance(uint64_t amount)
{
    progress.done += amount;
    if (!progress.activity || clock_ns() < progress.next_update_ns)
        return;
    progress.next_update_ns = clock_ns() + UPDATE_NS;
    double fraction = (double)MIN(progress.done, progress.total) / (double)progress.total;
    fprintf(stderr, "\rpitot: %s: %3.0f%%", progress.activity, 100 * fraction);
    atomic_store(&is_on_screen, true);
}

void progress_show_count(const char *activity, uint64_t count)
{
    if (!isatty(STDERR_FILENO))
        return;
    fprintf(stderr, "\rpitot: %s: %" PRIu64, activity, count);
    atomic_store(&is_on_screen, true);
}

void progress_clear(void)
{
    if (atomic_exchange(&is_on_screen, false))
        fputs("\r\033[K", stderr);
}

void progress_end(void)
{
    progress.activity = NULL;
    progress_clear();
}
