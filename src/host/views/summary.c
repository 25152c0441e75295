/* Where the time went. */
#include "views/summary.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "events/pauses.h"
#include "support/messages.h"
#include "views/coverage.h"
#include "views/memory_curve.h"
#include "views/range_times.h"

/* What one process had one device do. */
struct activity {
    struct sorter busy;
    uint64_t untimed;
};

struct building {
    struct summary *summary;
    struct map device_places; /* in the summary's list, plus 1 */
    struct map rank_places;   /* likewise */
    /* Of the process being read. */
    int64_t figures[RANK_FIGURE_COUNT];
    struct map activities; /* by device */
    struct map unfinished; /* by group */
    struct memory_curve curve;
    bool has_ranges;
    struct range_times ranges;
};

static struct group *count_in_group(struct section *section, const char *runtime, const char *name)
{
    struct group *group = groups_get(&section->groups, name, runtime, sizeof *group);
    group->count++;
    return group;
}

static struct group_details *details_of(struct group *group)
{
    if (!group->details)
        group->details = NEW(struct group_details);
    return group->details;
}

/* They come oldest first. */
static void add_unfinished(struct building *building, struct group *group, struct unfinished first)
{
    struct unfinished *entry = map_get(&building->unfinished, (uintptr_t)group);
    if (!entry) {
        entry = NEW(struct unfinished);
        *entry = first;
        must(map_put(&building->unfinished, (uintptr_t)group, entry));
    }
    entry->count++;
    details_of(group)->unfinished++;
}

static void add_unknown_outcome(struct unknown_outcomes *unknown, const struct command *command)
{
    unknown->report_delay_ms = MAX(unknown->report_delay_ms, command->device->report_delay_ms);
    if (unknown->count++ == 0 || command->launch_ns >= unknown->last_launch_ns) {
        unknown->last_name = command->name;
        unknown->last_launch_ns = command->launch_ns;
    }
}

__attribute__((flatten)) static void add_call(const struct call *call, void *user)
{
    struct building *building = user;
    struct group *group = count_in_group(&building->summary->calls, call->operation->runtime, call->operation->name);
    if (UNLIKELY(call->has_failed))
        details_of(group)->failed++;
    building->figures[RANK_CALLS]++;
    if (call->end_ns == UNKNOWN) {
        add_unfinished(building, group,
                       (struct unfinished){call->process, RECORD_CALL, group, 0, call->start_ns, call->tid});
        return;
    }
    histogram_add(&group->durations, call->end_ns - call->start_ns);
    building->figures[RANK_CALL_NS] = add_saturating(building->figures[RANK_CALL_NS], call->end_ns - call->start_ns);
}

static struct activity *activity_of(struct building *building, const struct device *device)
{
    struct activity *activity = map_get(&building->activities, (uintptr_t)device);
    if (UNLIKELY(!activity)) {
        activity = NEW(struct activity);
        activity->busy = COVERAGE;
        must(map_put(&building->activities, (uintptr_t)device, activity));
    }
    return activity;
}

static void add_bytes(struct group_details *details, const struct command *copy)
{
    details->unsized += (copy->bytes != UNKNOWN) != copy->times.has_duration;
    details->bytes = add_saturating(details->bytes, copy->bytes == UNKNOWN ? 0 : copy->bytes);
}

__attribute__((flatten)) static void add_command(const struct command *command, void *user)
{
    struct building *building = user;
    struct summary *summary = building->summary;
    struct section *section = command->kind == RECORD_DISPATCH ? &summary->kernels : &summary->transfers;
    struct group *group = count_in_group(section, command->device->runtime, command->name);
    struct activity *activity = activity_of(building, command->device);
    building->figures[command->kind == RECORD_DISPATCH ? RANK_KERNELS : RANK_TRANSFERS]++;
    if (UNLIKELY(command->state == PITOT_STATE_FAILED))
        details_of(group)->failed++;
    if (UNLIKELY(command->times.is_suspect))
        details_of(group)->suspect++;
    if (command->kind == RECORD_COPY && command->state == PITOT_STATE_DONE)
        add_bytes(details_of(group), command);
    if (UNLIKELY(is_of_unknown_outcome(command)))
        add_unknown_outcome(&summary->unknown, command);
    else if (command->state == PITOT_STATE_OPEN)
        add_unfinished(
            building, group,
            (struct unfinished){command->process, command->kind, group, 0, command->launch_ns, command->tid});
    if (building->has_ranges)
        range_times_add_command(&building->ranges, command);
    if (!command->times.has_duration) {
        activity->untimed += command->state != PITOT_STATE_FAILED;
        return;
    }

    const int64_t *times = command->times.ns;
    histogram_add(&group->durations, times[TIME_END] - times[TIME_START]);
    int64_t *figure = &building->figures[command->kind == RECORD_DISPATCH ? RANK_KERNEL_NS : RANK_TRANSFER_NS];
    *figure = add_saturating(*figure, times[TIME_END] - times[TIME_START]);
    coverage_add(&activity->busy, times[TIME_START], times[TIME_END]);
    int64_t *run_end_ns = &summary->trace->runs.items[command->process->run].end_ns;
    *run_end_ns = MAX(*run_end_ns, times[TIME_END]);
}

static void add_range(const struct range *range, void *user)
{
    struct building *building = user;
    struct group *group = count_in_group(&building->summary->ranges, NULL, range->name);
    range_times_add_range(&building->ranges, range);
    if (range->end_ns == UNKNOWN)
        details_of(group)->unfinished++;
    else
        histogram_add(&group->durations, range->end_ns - range->start_ns);
}

static void add_range_time(const struct range_time *time, void *user)
{
    struct group *group = groups_find(&((struct summary *)user)->ranges.groups, time->name, NULL);
    group->device_ns = add_saturating(group->device_ns, time->device_ns);
    if (time->untimed)
        details_of(group)->untimed += time->untimed;
    if (time->repeated_ns)
        details_of(group)->repeated_ns = add_saturating(group_details(group).repeated_ns, time->repeated_ns);
}

static void begin_process(const struct definitions *definitions, void *user)
{
    struct building *building = user;
    building->has_ranges = stream_count_records(&definitions->process->stream, KIND_BIT(RECORD_RANGE)) > 0;
}

static void add_allocation(const struct allocation *allocation, void *user)
{
    struct building *building = user;
    struct memory_use *memory = &building->summary->memory;
    int64_t bytes = allocation->bytes == UNKNOWN ? 0 : allocation->bytes;
    memory->allocations++;
    memory->bytes = add_saturating(memory->bytes, bytes);
    if (allocation->end_ns == UNKNOWN) {
        memory->unreleased++;
        memory->unreleased_bytes = add_saturating(memory->unreleased_bytes, bytes);
    }
    memory_curve_add(&building->curve, allocation);
}

static void add_device_use(struct building *building, const struct process *process, const struct device *device,
                           struct activity *activity)
{
    const uint64_t names[] = {process->identity, (uint64_t)(device->id - trace_wide_id(process, 0))};
    uint64_t key = hash_bytes(names, sizeof names);
    struct summary *summary = building->summary;
    if (!map_get(&building->device_places, key)) {
        must(array_push(&summary->devices,
                        (struct device_use){process, device->id, device->name, device->runtime, 0, UNKNOWN, 0, false}));
        must(map_put(&building->device_places, key, (void *)summary->devices.count));
    }
    struct device_use *use = &summary->devices.items[(uintptr_t)map_get(&building->device_places, key) - 1];
    use->busy_ns = add_saturating(use->busy_ns, coverage_length(&activity->busy));
    use->untimed += activity->untimed;
    use->is_partial |= process_may_hide_work(process) || process_has_pauses(process);
    use->clock_error_ns = MAX(use->clock_error_ns, device->clock.error_ns);
}

static void add_rank_use(struct building *building, const struct process *process)
{
    struct summary *summary = building->summary;
    if (!map_get(&building->rank_places, (uint64_t)process->rank)) {
        must(array_push(&summary->ranks, (struct rank_use){process->rank, process->host, .run = process->run}));
        must(map_put(&building->rank_places, (uint64_t)process->rank, (void *)summary->ranks.count));
    }
    struct rank_use *use =
        &summary->ranks.items[(uintptr_t)map_get(&building->rank_places, (uint64_t)process->rank) - 1];
    int64_t counted_ns = use->run == process->run ? use->run_wall_ns : 0;
    use->run = process->run;
    use->run_wall_ns = MAX(counted_ns, process->end_ns - process->start_ns);
    building->figures[RANK_WALL_NS] = use->run_wall_ns - counted_ns;
    for (size_t i = 0; i < RANK_FIGURE_COUNT; i++)
        use->figures[i] = add_saturating(use->figures[i], building->figures[i]);
}

static void end_process(const struct definitions *definitions, void *user)
{
    struct building *building = user;
    struct summary *summary = building->summary;
    MAP_EACH (entry, &building->activities) {
        struct activity *activity = entry->value;
        add_device_use(building, definitions->process, (const struct device *)(uintptr_t)entry->key, activity);
        sorter_free(&activity->busy);
    }
    map_free(&building->activities, free);
    if (definitions->process->rank != UNKNOWN)
        add_rank_use(building, definitions->process);
    memset(building->figures, 0, sizeof building->figures);

    MAP_EACH (entry, &building->unfinished)
        must(array_push(&summary->unfinished, *(struct unfinished *)entry->value));
    map_free(&building->unfinished, free);

    int64_t peak_bytes = memory_curve_peak(&building->curve);
    summary->memory.peak_bytes = MAX(summary->memory.peak_bytes, peak_bytes);
    memory_curve_free(&building->curve);
    range_times_finish(&building->ranges, add_range_time, summary);
}

static int compare_groups(const void *left_item, const void *right_item)
{
    const struct group *left = *(void *const *)left_item;
    const struct group *right = *(void *const *)right_item;
    int order = COMPARE(group_total_ns(right), group_total_ns(left));
    if (!order)
        order = strcmp(left->key.name, right->key.name);
    return order || !left->key.qualifier ? order : strcmp(left->key.qualifier, right->key.qualifier);
}

static int compare_devices(const void *left_item, const void *right_item)
{
    const struct device_use *left = left_item;
    const struct device_use *right = right_item;
    return left->busy_ns != right->busy_ns ? COMPARE(right->busy_ns, left->busy_ns) : COMPARE(left->id, right->id);
}

static int compare_unfinished(const void *left_item, const void *right_item)
{
    const struct unfinished *left = left_item;
    const struct unfinished *right = right_item;
    int order = COMPARE(left->kind == RECORD_CALL, right->kind == RECORD_CALL);
    if (!order)
        order = COMPARE(left->kind, right->kind);
    return order ? order : COMPARE(left->since_ns, right->since_ns);
}

static void finish_section(struct section *section)
{
    array_sort(&section->groups.all, compare_groups);
    for (size_t i = 0; i < section_length(section); i++) {
        const struct group *group = section_group(section, i);
        section->count += group->count;
        section->timeless += group->count - group->durations.count;
        section->failed += group_details(group).failed;
        section->suspect += group_details(group).suspect;
        section->total_ns = add_saturating(section->total_ns, group_total_ns(group));
    }
}

static int compare_metrics(const void *left_item, const void *right_item, void *kernels)
{
    const struct metric_statistics *pair[] = {*(struct metric_statistics *const *)left_item,
                                              *(struct metric_statistics *const *)right_item};
    void *left = groups_find(kernels, pair[0]->kernel, pair[0]->runtime);
    void *right = groups_find(kernels, pair[1]->kernel, pair[1]->runtime);
    if (left == right)
        return COMPARE(pair[0]->order, pair[1]->order);
    return left && right ? compare_groups(&left, &right) : COMPARE(!left, !right);
}

static void order_counters(struct summary *summary)
{
    if (summary->counters.count)
        qsort_r(summary->counters.items, summary->counters.count, sizeof(struct metric_statistics *), compare_metrics,
                &summary->kernels.groups);
}

void summary_build(struct summary *summary, struct trace *trace)
{
    *summary = (struct summary){.trace = trace, .run_count = (int64_t)trace->typical_run_count};
    struct building building = {.summary = summary, .curve = MEMORY_CURVE, .ranges = range_times_begin()};
    struct visitor visitor = {
        .begin_process = begin_process,
        .call = add_call,
        .dispatch = add_command,
        .copy = add_command,
        .allocation = add_allocation,
        .range = add_range,
        .end_process = end_process,
        .user = &building,
        .skips_odd_runs = true,
    };
    trace_scan(trace, &visitor, "summarising");
    map_free(&building.device_places, NULL);
    map_free(&building.rank_places, NULL);
    counter_summary_build(&summary->counters, trace);
    trace_check_streams(trace);
    ARRAY_EACH (run, &trace->runs)
        summary->duration_ns = add_saturating(summary->duration_ns, run->is_typical ? run->end_ns - run->start_ns : 0);
    if (summary->memory.allocations && !summary->memory.bytes)
        summary->memory.peak_bytes = UNKNOWN;
    finish_section(&summary->kernels);
    finish_section(&summary->transfers);
    finish_section(&summary->calls);
    finish_section(&summary->ranges);
    order_counters(summary);
    array_sort(&summary->devices, compare_devices);
    array_sort(&summary->unfinished, compare_unfinished);
}

static void free_section(struct section *section)
{
    ARRAY_EACH (item, &section->groups.all) {
        struct group *group = *item;
        histogram_free(&group->durations);
        free(group->details);
    }
    groups_free(&section->groups);
}

void summary_free(struct summary *summary)
{
    free_section(&summary->kernels);
    free_section(&summary->transfers);
    free_section(&summary->calls);
    free_section(&summary->ranges);
    counter_summary_free(&summary->counters);
    array_free(&summary->ranks);
    array_free(&summary->devices);
    array_free(&summary->unfinished);
    *summary = (struct summary){0};
}

static double fraction(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

double summary_busy_share(const struct summary *summary, const struct device_use *device)
{
    return fraction(device->busy_ns, summary->duration_ns);
}

double group_share(const struct group *group, const struct section *section)
{
    return fraction(group_total_ns(group), section->total_ns);
}

double group_mean_ns(const struct group *group)
{
    return fraction(group->durations.total, (int64_t)group->durations.count);
}

double group_bytes_per_second(const struct group *group)
{
    struct group_details details = group_details(group);
    bool is_known = !details.unsized && group->durations.total;
    return is_known ? fraction(details.bytes, group->durations.total) * (double)NS_PER_SECOND : NAN;
}
