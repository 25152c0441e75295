/* The host's counters as Linux perf events. */
#include "perf/events.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    SCHEDULER_FILE_BYTES = 4096,
    /* How Linux makes a clock's id of a thread's, as pthread_getcpuclockid() does. */
    CLOCK_ID_SHIFT = 3,
    THREAD_SCHEDULER_CLOCK = 6,
};

const struct host_event host_events[HOST_COUNTER_COUNT] = {
    {"cpu_time_ns", "Processor time of the threads that ran the kernel", 0},
    {"page_faults", "Page faults, minor and major", PERF_COUNT_SW_PAGE_FAULTS},
    {"context_switches", "Times that one of those threads gave up its core", PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu_migrations", "Times that one of those threads moved to another core", PERF_COUNT_SW_CPU_MIGRATIONS},
    {"cycles", "Processor cycles", PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "Instructions retired", PERF_COUNT_HW_INSTRUCTIONS},
    {"cache_references", "Accesses to the last cache, on most processors", PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache_misses", "Those of them that missed", PERF_COUNT_HW_CACHE_MISSES},
    {"branches", "Branches retired", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch_misses", "Those of them that were mispredicted", PERF_COUNT_HW_BRANCH_MISSES},
};

static int open_event(struct perf_event_attr attributes, pid_t thread, int leader, bool counts_kernel)
{
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = !counts_kernel;
    attributes.exclude_hv = true;
    return (int)syscall(SYS_perf_event_open, &attributes, thread, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

int hardware_event_open(enum host_counter counter, pid_t thread, int leader, bool counts_kernel)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .config = host_events[counter].config,
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0,
    };
    return open_event(attributes, thread, leader, counts_kernel);
}

/* A page that describes the ring, and one of records. */
static size_t ring_bytes(void)
{
    return 2 * (size_t)getpagesize();
}

const struct perf_event_mmap_page *software_event_map(enum host_counter counter, pid_t thread, bool counts_kernel)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE, .config = host_events[counter].config, .sample_period = 1};
    int file = open_event(attributes, thread, -1, counts_kernel);
    if (file < 0)
        return NULL;
    /* Read-only, so that the kernel overwrites old records and never waits for a reader. */
    void *ring = mmap(NULL, ring_bytes(), PROT_READ, MAP_SHARED, file, 0);
    int error = errno;
    close(file);
    errno = error;
    return ring == MAP_FAILED ? NULL : ring;
}

uint64_t software_event_count(const struct perf_event_mmap_page *event)
{
    return __atomic_load_n(&event->data_head, __ATOMIC_RELAXED) / sizeof(struct perf_event_header);
}

bool cpu_time_add(pid_t thread, uint64_t *ns)
{
    struct timespec time;
    if (clock_gettime((clockid_t)(~(uint32_t)thread << CLOCK_ID_SHIFT | THREAD_SCHEDULER_CLOCK), &time) != 0)
        return false;
    *ns += (uint64_t)(time.tv_sec * NS_PER_SECOND + time.tv_nsec);
    return true;
}

static bool add_field(const char *text, const char *key, uint64_t *count)
{
    const char *line = strstr(text, key);
    const char *colon = line ? strchr(line, ':') : NULL;
    if (colon)
        *count += strtoull(colon + 1, NULL, 10);
    return colon != NULL;
}

bool scheduler_counts_add(pid_t thread, uint64_t counts[HOST_COUNTER_COUNT])
{
    char text[SCHEDULER_FILE_BYTES];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/sched", (int)thread);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return add_field(text, "\nnr_switches ", &counts[HOST_CONTEXT_SWITCHES]) &&
           add_field(text, "\nse.nr_migrations ", &counts[HOST_CPU_MIGRATIONS]);
}

/* 0, or an errno. */
static int try_event(enum host_counter counter, bool counts_kernel)
{
    if (counter == HOST_CPU_TIME)
        return 0;
    if (counter < HOST_FIRST_HARDWARE) {
        const void *ring = software_event_map(counter, 0, counts_kernel);
        return ring ? munmap((void *)ring, ring_bytes()) : errno;
    }
    int file = hardware_event_open(counter, 0, -1, counts_kernel);
    return file < 0 ? errno : close(file);
}

static const char *explain(enum host_counter counter, int error)
{
    if (error == EACCES || error == EPERM)
        return "perf events are denied; run 'sysctl kernel.perf_event_paranoid=2', or give the container CAP_PERFMON";
    if (error == EMFILE || error == ENFILE)
        return "no file descriptor is free for a perf event; raise 'ulimit -n'";
    if (error == ENOSYS || counter < HOST_FIRST_HARDWARE)
        return "this kernel or sandbox has no perf events; run outside it, or on a kernel with CONFIG_PERF_EVENTS";
    return "the processor shows no such hardware counter; in a virtual machine, turn on its virtual PMU";
}

/* The kernel refuses a group that the PMU could never hold. */
static uint32_t measure_hardware_limit(const struct host_access *access)
{
    int files[HOST_COUNTER_COUNT];
    uint32_t count = 0;
    bool is_full = false;
    /* Backwards, because cycles and instructions may have counters of their own, which would hide the limit. */
    for (enum host_counter counter = HOST_COUNTER_COUNT; counter-- > HOST_FIRST_HARDWARE && !is_full;) {
        if (access->unavailable[counter])
            continue;
        files[count] = hardware_event_open(counter, 0, count ? files[0] : -1, access->counts_kernel);
        is_full = files[count] < 0;
        count += !is_full;
    }
    for (uint32_t i = 0; i < count; i++)
        close(files[i]);
    return count;
}

void host_access_probe(struct host_access *access)
{
    *access = (struct host_access){.counts_kernel = try_event(HOST_PAGE_FAULTS, true) == 0};
    uint64_t counts[HOST_COUNTER_COUNT] = {0};
    for (enum host_counter counter = 0; counter < HOST_COUNTER_COUNT; counter++) {
        int error = try_event(counter, access->counts_kernel);
        if (error)
            access->unavailable[counter] = explain(counter, error);
        /* These happen in the kernel, so an event that leaves the kernel out would read a false 0. */
        else if (!access->counts_kernel && (HOST_BIT(counter) & SCHEDULER_COUNTERS) &&
                 !scheduler_counts_add(gettid(), counts))
            access->unavailable[counter] = "it needs root here, or 'sysctl kernel.perf_event_paranoid=1'";
    }
    access->hardware_limit = measure_hardware_limit(access);
}

void host_access_deny(struct host_access *access, const char *reason)
{
    *access = (struct host_access){0};
    for (size_t i = 0; i < HOST_COUNTER_COUNT; i++)
        access->unavailable[i] = reason;
}
