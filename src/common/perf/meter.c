/* Reads the host's counters, summed over some threads. */
#include "perf/meter.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/compiler.h"

enum {
    LOWEST_FILE = 512
};

struct group_reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t values[HOST_COUNTER_COUNT];
};

/* The low numbers stay the program's: it finds the ones that it expects, and we cannot use them all up. */
static int move_up(int file)
{
    struct rlimit limit;
    if (file < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur / 2, (rlim_t)LOWEST_FILE));
    close(file);
    return moved;
}

/* The program may have closed the descriptor, and been given its number for something else. */
static bool is_ours(const struct event_group *group, uint32_t index)
{
    uint64_t id;
    return ioctl(group->files[index], PERF_EVENT_IOC_ID, &id) == 0 && id == group->ids[index];
}

static void close_groups(struct meter *meter)
{
    for (size_t thread = 0; meter->groups && thread < meter->thread_count; thread++) {
        for (uint32_t i = 0; i < meter->groups[thread].count; i++) {
            if (is_ours(&meter->groups[thread], i))
                close(meter->groups[thread].files[i]);
        }
    }
    free(meter->groups);
    meter->groups = NULL;
}

static bool open_group(struct event_group *group, uint32_t counters, pid_t thread, bool counts_kernel)
{
    for (; counters; counters &= counters - 1) {
        enum host_counter counter = (enum host_counter)__builtin_ctz(counters);
        int file = move_up(hardware_event_open(counter, thread, group->count ? group->files[0] : -1, counts_kernel));
        if (file < 0)
            return false;
        group->files[group->count] = file;
        (void)ioctl(file, PERF_EVENT_IOC_ID, &group->ids[group->count++]);
    }
    return ioctl(group->files[0], PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) == 0;
}

static COLD void open_groups(struct meter *meter, uint32_t counters)
{
    close_groups(meter);
    meter->grouped = counters;
    meter->groups = calloc(meter->thread_count, sizeof(struct event_group));
    for (size_t i = 0; meter->groups && i < meter->thread_count; i++) {
        if (!open_group(&meter->groups[i], counters, meter->threads[i], meter->counts_kernel))
            close_groups(meter);
    }
}

static void read_hardware(struct meter *meter, struct meter_reading *reading)
{
    for (size_t thread = 0; meter->groups && thread < meter->thread_count; thread++) {
        const struct event_group *group = &meter->groups[thread];
        struct group_reading got;
        if (!is_ours(group, 0) || read(group->files[0], &got, sizeof got) <= 0 || got.count != group->count) {
            close_groups(meter);
            return;
        }
        reading->missed_ns += got.enabled_ns - got.running_ns;
        const uint64_t *value = got.values;
        for (uint32_t rest = meter->grouped; rest; rest &= rest - 1)
            reading->counts[__builtin_ctz(rest)] += *value++;
    }
    reading->known |= meter->groups ? meter->grouped : 0;
}

static COLD void map_events(struct meter *meter, enum host_counter counter)
{
    meter->software[counter] = calloc(meter->thread_count, sizeof(const struct perf_event_mmap_page *));
    for (size_t i = 0; meter->software[counter] && i < meter->thread_count; i++)
        meter->software[counter][i] = software_event_map(counter, meter->threads[i], meter->counts_kernel);
}

static bool add_software(struct meter *meter, enum host_counter counter, size_t thread, uint64_t *count)
{
    if (counter == HOST_CPU_TIME)
        return cpu_time_add(meter->threads[thread], count);
    if (!meter->software[counter])
        map_events(meter, counter);
    const struct perf_event_mmap_page *event = meter->software[counter] ? meter->software[counter][thread] : NULL;
    *count += event ? software_event_count(event) : 0;
    return event != NULL;
}

/* The time comes last, so that it does not count the mapping of the others. */
static void read_software(struct meter *meter, uint32_t counters, struct meter_reading *reading)
{
    for (enum host_counter counter = HOST_FIRST_HARDWARE; counter-- > 0;) {
        bool is_read = counters & HOST_BIT(counter);
        for (size_t thread = 0; thread < meter->thread_count && is_read; thread++)
            is_read = add_software(meter, counter, thread, &reading->counts[counter]);
        reading->known |= is_read ? HOST_BIT(counter) : 0;
    }
}

static uint32_t wanted_counters(const pitot_sample *request)
{
    uint32_t wanted = 0;
    for (size_t i = 0; i < request->reading_count; i++)
        wanted |= HOST_BIT(request->readings[i].counter);
    return wanted;
}

static uint32_t from_proc(const struct meter *meter, uint32_t wanted)
{
    return meter->counts_kernel ? 0 : wanted & SCHEDULER_COUNTERS;
}

static void read_proc(const struct meter *meter, uint32_t wanted, struct meter_reading *reading)
{
    bool is_read = from_proc(meter, wanted);
    for (size_t i = 0; i < meter->thread_count && is_read; i++)
        is_read = scheduler_counts_add(meter->threads[i], reading->counts);
    reading->known |= is_read ? SCHEDULER_COUNTERS : 0;
}

/* The slowest reading comes first here and last at the stop, so that the others do not count it. */
void meter_start(struct meter *meter, const pitot_sample *request, struct meter_reading *start)
{
    uint32_t wanted = wanted_counters(request);
    uint32_t hardware = wanted & ~SOFTWARE_COUNTERS;
    if (hardware && (!meter->groups || (hardware & ~meter->grouped)))
        open_groups(meter, hardware);
    *start = (struct meter_reading){0};
    read_proc(meter, wanted, start);
    read_software(meter, wanted & ~from_proc(meter, wanted), start);
    if (hardware)
        read_hardware(meter, start);
}

const char *meter_stop(struct meter *meter, const pitot_sample *request, const struct meter_reading *start)
{
    uint32_t wanted = wanted_counters(request);
    struct meter_reading stop = {0};
    if (wanted & ~SOFTWARE_COUNTERS)
        read_hardware(meter, &stop);
    read_software(meter, wanted & ~from_proc(meter, wanted), &stop);
    read_proc(meter, wanted, &stop);

    uint32_t read = start->known & stop.known;
    uint32_t known = stop.missed_ns == start->missed_ns ? read : read & SOFTWARE_COUNTERS;
    for (size_t i = 0; i < request->reading_count; i++) {
        uint32_t counter = request->readings[i].counter;
        if (known & HOST_BIT(counter))
            request->readings[i].counts[0] = stop.counts[counter] - start->counts[counter];
    }
    if (wanted & ~read & SOFTWARE_COUNTERS)
        return "some counts are unknown: a thread of the device has ended, or its events found no room; raise 'ulimit "
               "-l'";
    if (wanted & ~read)
        return "some counts are unknown: hardware events need a descriptor for each counter and thread, which the "
               "program "
               "must not close; raise 'ulimit -n'";
    if (wanted & ~known)
        return "some hardware counts are unknown: something else was using the PMU; stop other profilers, run "
               "'sysctl kernel.nmi_watchdog=0', or ask for fewer in each pass";
    return NULL;
}
