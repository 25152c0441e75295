/* The host clock. */
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    PAIR_ATTEMPTS = 8
};

enum clock_source clock_choose_source(void)
{
    const char *wish = getenv("PITOT_CLOCK");
    if (wish && strcmp(wish, "system") == 0)
        return CLOCK_SOURCE_SYSTEM;

    /* The kernel keeps time by the counter only if it is invariant and agrees between cores. */
    char name[8] = "";
    int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return CLOCK_SOURCE_SYSTEM;
    ssize_t length = read(file, name, sizeof name - 1);
    close(file);
    return length > 0 && strcmp(name, "tsc\n") == 0 ? CLOCK_SOURCE_CYCLES : CLOCK_SOURCE_SYSTEM;
}

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)(now.tv_sec * NS_PER_SECOND + now.tv_nsec);
}

uint64_t clock_ns(void)
{
    return read_ns(CLOCK_MONOTONIC_RAW);
}

uint64_t clock_wall_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

uint64_t clock_lead_ns(void)
{
    uint64_t lead_ns = 0;
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < PAIR_ATTEMPTS; attempt++) {
        struct timespec wall = {0};
        uint64_t before = read_ns(CLOCK_MONOTONIC);
        syscall(SYS_clock_gettime, CLOCK_REALTIME, &wall); /* past any library that fakes the date */
        uint64_t width = read_ns(CLOCK_MONOTONIC) - before;
        if (width < narrowest) {
            narrowest = width;
            lead_ns = before + width / 2 - (uint64_t)(wall.tv_sec * NS_PER_SECOND + wall.tv_nsec);
        }
    }
    return lead_ns;
}

struct clock_pair clock_read_pair(enum clock_source source)
{
    struct clock_pair best = {.ns = clock_ns()};
    best.ticks = best.ns;
    if (source == CLOCK_SOURCE_SYSTEM)
        return best;

    /* The narrowest bracket is the one that no interrupt fell into. */
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < PAIR_ATTEMPTS; attempt++) {
        uint64_t before = clock_ticks(source);
        uint64_t ns = clock_ns();
        uint64_t width = clock_ticks(source) - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_pair){before + width / 2, ns};
        }
    }
    return best;
}

void clock_sleep_ns(uint64_t ns)
{
    struct timespec left = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    /* Not nanosleep(), at which a thread that waits for one of our locks could be cancelled. */
    while (syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &left, &left) != 0 && errno == EINTR)
        continue;
}
