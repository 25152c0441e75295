/* When a device that several processes use was busy. */
#include "findings/sharing.h"

#include "support/messages.h"
#include "views/coverage.h"

struct busy_stretch {
    int64_t start_ns;
    int64_t end_ns;
    int64_t earlier_ns; /* in those before it */
};

struct shared_device {
    const struct process *first_user;
    bool is_shared;
    struct sorter commands;
    ARRAY(struct busy_stretch) stretches;
};

static uint64_t key_of(const struct process *process, const struct device *device)
{
    const uint64_t words[] = {(uint64_t)process->run, process->host ? name_id(process->host) : 0,
                              name_id(device->name)};
    return hash_bytes(words, sizeof words);
}

static void note_processors(const struct record *record, void *user)
{
    *(bool *)user |= ((const struct device_record *)record->fields)->type == PITOT_DEVICE_CPU;
}

static bool may_share(struct trace *trace)
{
    int64_t latest_run = UNKNOWN;
    ARRAY_EACH (process, &trace->processes) {
        bool has_processors = false;
        if (trace->processes.count > trace->runs.count && stream_count_records(&(*process)->stream, COMMAND_KINDS))
            stream_read(&(*process)->stream, KIND_BIT(RECORD_DEVICE), note_processors, &has_processors);
        if (has_processors && (*process)->run == latest_run)
            return true;
        latest_run = has_processors ? (*process)->run : latest_run;
    }
    return false;
}

static void take_command(const struct command *command, void *user)
{
    struct sharing *sharing = user;
    if (command->device->type != PITOT_DEVICE_CPU || !command->times.has_duration)
        return;
    uint64_t key = key_of(command->process, command->device);
    struct shared_device *device = map_get(&sharing->devices, key);
    if (!device) {
        device = NEW(struct shared_device);
        *device = (struct shared_device){command->process, .commands = COVERAGE};
        must(map_put(&sharing->devices, key, device));
    }
    device->is_shared |= command->process != device->first_user;
    coverage_add(&device->commands, command->times.ns[TIME_START], command->times.ns[TIME_END]);
}

static void join_commands(struct shared_device *device)
{
    struct busy_stretch stretch = {0};
    SORTER_EACH (struct interval, command, &device->commands) {
        if (command->start > stretch.end_ns) {
            must(array_push(&device->stretches, stretch));
            stretch = (struct busy_stretch){command->start, 0, stretch.earlier_ns + stretch.end_ns - stretch.start_ns};
        }
        stretch.end_ns = MAX(stretch.end_ns, command->end);
    }
    must(array_push(&device->stretches, stretch));
}

void sharing_build(struct sharing *sharing, struct trace *trace)
{
    struct visitor visitor = {.dispatch = take_command, .copy = take_command, .user = sharing, .skips_odd_runs = true};
    if (may_share(trace))
        trace_scan(trace, &visitor, "joining devices");
    MAP_EACH (entry, &sharing->devices) {
        struct shared_device *device = entry->value;
        if (device->is_shared)
            join_commands(device);
        sorter_free(&device->commands);
    }
}

const struct shared_device *sharing_find(const struct sharing *sharing, const struct process *process,
                                         const struct device *device)
{
    const struct shared_device *found = map_get(&sharing->devices, key_of(process, device));
    return found && found->is_shared && device->type == PITOT_DEVICE_CPU ? found : NULL;
}

/* The first stretch starts at 0. */
static int64_t busy_before(const struct shared_device *device, int64_t time_ns)
{
    const struct busy_stretch *stretches = device->stretches.items;
    size_t low = 0;
    for (size_t high = device->stretches.count - 1; low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (stretches[middle].start_ns <= time_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return stretches[low].earlier_ns + MIN(time_ns, stretches[low].end_ns) - stretches[low].start_ns;
}

int64_t shared_busy_ns(const struct shared_device *device, int64_t from_ns, int64_t to_ns)
{
    return busy_before(device, to_ns) - busy_before(device, from_ns);
}

void sharing_free(struct sharing *sharing)
{
    MAP_EACH (entry, &sharing->devices)
        array_free(&((struct shared_device *)entry->value)->stretches);
    map_free(&sharing->devices, free);
}
