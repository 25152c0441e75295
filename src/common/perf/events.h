/* The host's counters as Linux perf events: which there are, and which this process may use. */
#ifndef PERF_EVENTS_H
#define PERF_EVENTS_H

#include <sys/types.h>

#include <pitot/counters.h>

enum host_counter {
    HOST_CPU_TIME,
    HOST_PAGE_FAULTS,
    HOST_CONTEXT_SWITCHES,
    HOST_CPU_MIGRATIONS,
    HOST_FIRST_HARDWARE, /* from here on they need a PMU */
    HOST_COUNTER_COUNT = HOST_FIRST_HARDWARE + 6
};

#define HOST_BIT(counter) (UINT32_C(1) << (counter))
#define SOFTWARE_COUNTERS (HOST_BIT(HOST_FIRST_HARDWARE) - 1)
#define SCHEDULER_COUNTERS (HOST_BIT(HOST_CONTEXT_SWITCHES) | HOST_BIT(HOST_CPU_MIGRATIONS))

#define COMPUTE_UNITS "compute_units"

struct host_event {
    const char *name;
    const char *description;
    uint64_t config;
};

extern const struct host_event host_events[HOST_COUNTER_COUNT];

struct host_access {
    const char *unavailable[HOST_COUNTER_COUNT]; /* NULL, or the cause and the remedy */
    bool counts_kernel;                          /* else the scheduler's counters come from /proc */
    uint32_t hardware_limit;                     /* at once */
};

/* Tries each event on the calling thread. */
void host_access_probe(struct host_access *access);

/* For a device whose work they cannot count. */
void host_access_deny(struct host_access *access, const char *reason);

/* Opens a hardware event: a disabled group leader if `leader` is -1, and else a member. -1, with errno, on failure. */
int hardware_event_open(enum host_counter counter, pid_t thread, int leader, bool counts_kernel);

/* A software event that writes an empty record for each occurrence, round and round a mapped ring. How far it has
 * written is the count, so reading that needs no descriptor and no system call. A read() would interrupt the core of a
 * running thread, which takes longer than a small kernel does. NULL, with errno, on failure. A child does not inherit
 * it. */
struct perf_event_mmap_page;
const struct perf_event_mmap_page *software_event_map(enum host_counter counter, pid_t thread, bool counts_kernel);
uint64_t software_event_count(const struct perf_event_mmap_page *event);

/* Adds a thread's processor time so far, from its clock, which also needs no interrupt. False if it has ended. */
bool cpu_time_add(pid_t thread, uint64_t *ns);

/* Adds a thread's context switches and migrations so far to `counts`. False if /proc does not have them. */
bool scheduler_counts_add(pid_t thread, uint64_t counts[HOST_COUNTER_COUNT]);

#endif
