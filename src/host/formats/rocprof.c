/* The rows of rocprofv3's files. Each file's columns stand right above the function that fills them. */
#include "formats/rocprof.h"

#include <ctype.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>

#include "formats/rocprof_files.h"
#include "support/messages.h"
#include "views/counters.h"
#include "views/range_times.h"

enum {
    MAX_RUNTIME_BYTES = 64,
    RESOURCE_COLUMN_COUNT = 5,
    HOST_AGENT = 0,
};

/* No runtime tells of these. */
#define RESOURCE_COLUMNS "LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count"

struct api {
    struct rocprof_file *file; /* or NULL */
    char domain[MAX_RUNTIME_BYTES + sizeof "_RUNTIME_API"];
};

/* What a counter's row says of its dispatch, and a measurement does not. */
struct dispatch_facts {
    int64_t call_id;
    int64_t agent;
    int64_t queue;
    int64_t tid;
    int64_t grid_size;
    int64_t group_size;
};

struct writing {
    struct trace *trace;
    struct time_window window;
    struct rocprof_folder folder;
    struct map apis; /* by runtime */
    struct rocprof_file *kernels;
    struct rocprof_file *copies;
    struct rocprof_file *markers;
    struct rocprof_file *counters;
    struct range_times ranges; /* of the process being read */

    /* The facts by dispatch id, in a database that spills to a file, so that memory stays flat. */
    sqlite3 *index;
    sqlite3_stmt *insert; /* NULL if nothing was counted */
    sqlite3_stmt *select;
    int index_error;
};

static void put_known(struct csv *csv, int64_t value)
{
    if (value == UNKNOWN)
        csv_cell(csv, NULL);
    else
        csv_integer(csv, value);
}

static void put_agent(struct csv *csv, int64_t agent)
{
    char text[sizeof "Agent -9223372036854775807"];
    snprintf(text, sizeof text, "Agent %" PRId64, agent);
    csv_cell(csv, agent == UNKNOWN ? NULL : text);
}

static void put_resources(struct csv *csv)
{
    for (size_t i = 0; i < RESOURCE_COLUMN_COUNT; i++)
        csv_cell(csv, NULL);
}

static void put_times(struct rocprof_file *file, const char *name, int64_t start_ns, int64_t end_ns)
{
    put_known(&file->csv, start_ns);
    put_known(&file->csv, end_ns);
    if (start_ns != UNKNOWN && end_ns != UNKNOWN)
        rocprof_count(file, name, MAX(end_ns - start_ns, 0));
}

static void put_command_times(struct rocprof_file *file, const char *name, const struct command_times *times)
{
    put_times(file, name, times->has_duration ? times->ns[TIME_START] : UNKNOWN,
              times->has_duration ? times->ns[TIME_END] : UNKNOWN);
}

static bool is_command_in_window(const struct writing *writing, const struct command *command)
{
    if (command->times.has_duration)
        return window_overlaps(writing->window, command->times.ns[TIME_START], command->times.ns[TIME_END]);
    int64_t end_ns = command->state == PITOT_STATE_OPEN ? UNKNOWN : command->launch_ns;
    return window_overlaps(writing->window, command->launch_ns,
                           lasts_until(command->process, command->launch_ns, end_ns));
}

#define API_COLUMNS "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"

/* A runtime chooses its own name, which must not steer where the file goes. */
static struct api *open_api(struct writing *writing, const char *runtime)
{
    struct api *api = NEW(struct api);
    char stem[MAX_RUNTIME_BYTES + 1] = "";
    size_t length = strnlen(runtime, MAX_RUNTIME_BYTES);
    for (size_t i = 0; i < length; i++) {
        int letter = isalnum((unsigned char)runtime[i]) ? runtime[i] : '_';
        stem[i] = (char)tolower(letter);
        api->domain[i] = (char)toupper(letter);
    }
    snprintf(api->domain + length, sizeof api->domain - length, "%s_API", strcmp(stem, "hip") == 0 ? "_RUNTIME" : "");
    api->file = rocprof_open(&writing->folder, stem, "_api_trace", API_COLUMNS);
    must(map_put(&writing->apis, (uintptr_t)runtime, api));
    return api;
}

static void write_call(const struct call *call, void *user)
{
    struct writing *writing = user;
    if (!window_overlaps(writing->window, call->start_ns, lasts_until(call->process, call->start_ns, call->end_ns)))
        return;
    const struct api *api = map_get(&writing->apis, (uintptr_t)call->operation->runtime);
    if (!api)
        api = open_api(writing, call->operation->runtime);
    if (!api->file)
        return;
    struct csv *csv = &api->file->csv;
    csv_cell(csv, api->domain);
    csv_cell(csv, call->operation->name);
    put_known(csv, call->process->pid);
    put_known(csv, call->tid);
    put_known(csv, call->id);
    put_times(api->file, call->operation->name, call->start_ns, call->end_ns);
    csv_end_row(csv);
}

static void write_range(const struct range *range, void *user)
{
    struct writing *writing = user;
    if (!window_overlaps(writing->window, range->start_ns, lasts_until(range->process, range->start_ns, range->end_ns)))
        return;
    struct csv *csv = &writing->markers->csv;
    csv_cell(csv, range->form == PITOT_RANGE_MARK ? "MARKER_CORE_API" : "MARKER_CORE_RANGE_API");
    csv_cell(csv, range->name);
    put_known(csv, range->process->pid);
    put_known(csv, range->tid);
    put_known(csv, range->id);
    put_times(writing->markers, range->name, range->start_ns, range->end_ns);
    csv_end_row(csv);
    range_times_add_range(&writing->ranges, range);
}

static void discount_range(const struct range_time *time, void *user)
{
    rocprof_discount(user, time->name, time->repeated_ns);
}

static void end_process(const struct definitions *definitions, void *user)
{
    (void)definitions;
    struct writing *writing = user;
    range_times_finish(&writing->ranges, discount_range, writing->markers);
}

static int64_t volume(const int64_t shape[3])
{
    int64_t product = shape[0];
    for (size_t i = 1; i < 3 && product != UNKNOWN && shape[i] != UNKNOWN; i++) {
        if (__builtin_mul_overflow(product, shape[i], &product))
            return UNKNOWN;
    }
    return product;
}

static void index_dispatch(struct writing *writing, const struct command *dispatch)
{
    struct dispatch_facts facts = {dispatch->call_id, dispatch->device->id,   dispatch->queue,
                                   dispatch->tid,     volume(dispatch->grid), volume(dispatch->group)};
    sqlite3_bind_int64(writing->insert, 1, dispatch->id);
    sqlite3_bind_blob(writing->insert, 2, &facts, sizeof facts, SQLITE_STATIC);
    sqlite3_step(writing->insert);
    writing->index_error = sqlite3_reset(writing->insert);
}

#define KERNEL_COLUMNS                                                                                       \
    "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,"           \
    "Start_Timestamp,End_Timestamp," RESOURCE_COLUMNS ",Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z," \
    "Grid_Size_X,Grid_Size_Y,Grid_Size_Z"

static void write_dispatch(const struct command *dispatch, void *user)
{
    struct writing *writing = user;
    if (!is_command_in_window(writing, dispatch))
        return;
    struct csv *csv = &writing->kernels->csv;
    csv_cell(csv, "KERNEL_DISPATCH");
    put_agent(csv, dispatch->device->id);
    put_known(csv, dispatch->queue);
    put_known(csv, dispatch->queue);
    put_known(csv, dispatch->tid);
    put_known(csv, dispatch->id);
    put_known(csv, name_id(dispatch->name));
    csv_cell(csv, dispatch->name);
    put_known(csv, dispatch->call_id);
    put_command_times(writing->kernels, dispatch->name, &dispatch->times);
    put_resources(csv);
    for (size_t i = 0; i < COUNT_OF(dispatch->group); i++)
        put_known(csv, dispatch->group[i]);
    for (size_t i = 0; i < COUNT_OF(dispatch->grid); i++)
        put_known(csv, dispatch->grid[i]);
    csv_end_row(csv);
    if (writing->insert && !writing->index_error)
        index_dispatch(writing, dispatch);
}

#define COPY_COLUMNS \
    "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp"

static void write_copy(const struct command *copy, void *user)
{
    static const struct direction {
        const char *ours;
        const char *theirs;
        bool is_from_host;
        bool is_to_host;
    } directions[] = {
        {"to_device", "MEMORY_COPY_HOST_TO_DEVICE", true, false},
        {"to_host", "MEMORY_COPY_DEVICE_TO_HOST", false, true},
        {"on_device", "MEMORY_COPY_DEVICE_TO_DEVICE", false, false},
        {"fill", "MEMORY_COPY_FILL", false, false},
        {"map", "MEMORY_COPY_MAP", false, true},
        {"unmap", "MEMORY_COPY_UNMAP", true, false},
        {NULL, "MEMORY_COPY_NONE", false, false},
    };
    struct writing *writing = user;
    if (!is_command_in_window(writing, copy))
        return;
    const struct direction *direction = directions;
    while (direction->ours && strcmp(direction->ours, copy->name) != 0)
        direction++;
    struct csv *csv = &writing->copies->csv;
    csv_cell(csv, "MEMORY_COPY");
    csv_cell(csv, direction->theirs);
    put_known(csv, copy->queue);
    put_agent(csv, direction->is_from_host ? HOST_AGENT : copy->device->id);
    put_agent(csv, direction->is_to_host ? HOST_AGENT : copy->device->id);
    put_known(csv, copy->call_id);
    put_command_times(writing->copies, trace_intern(writing->trace, direction->theirs), &copy->times);
    csv_end_row(csv);
}

/* False for a dispatch outside the window. */
static bool look_up(const struct writing *writing, int64_t dispatch_id, struct dispatch_facts *facts)
{
    sqlite3_bind_int64(writing->select, 1, dispatch_id);
    bool is_found = sqlite3_step(writing->select) == SQLITE_ROW;
    if (is_found)
        memcpy(facts, sqlite3_column_blob(writing->select, 0), sizeof *facts);
    sqlite3_reset(writing->select);
    return is_found;
}

#define COUNTER_COLUMNS                                                                                  \
    "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,Kernel_Name," \
    "Workgroup_Size," RESOURCE_COLUMNS ",Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp"

static void write_counter(const struct measurement *measurement, void *user)
{
    struct writing *writing = user;
    const struct counted_launch *launch = measurement->launch;
    struct dispatch_facts facts;
    if (!look_up(writing, launch->id, &facts))
        return;
    double sum = 0;
    for (uint32_t i = 0; i < measurement->count; i++)
        sum += measurement->values[i];
    struct csv *csv = &writing->counters->csv;
    put_known(csv, facts.call_id);
    put_known(csv, launch->id);
    put_agent(csv, facts.agent);
    put_known(csv, facts.queue);
    put_known(csv, launch->process->pid);
    put_known(csv, facts.tid);
    put_known(csv, facts.grid_size);
    put_known(csv, name_id(launch->name));
    csv_cell(csv, launch->name);
    put_known(csv, facts.group_size);
    put_resources(csv);
    csv_cell(csv, measurement->name);
    csv_real(csv, sum);
    put_known(csv, launch->start_ns);
    put_known(csv, launch->end_ns);
    csv_end_row(csv);
}

/* Returns SQLite's error. */
static int open_index(struct writing *writing)
{
    int error = sqlite3_open("", &writing->index);
    if (!error)
        error = sqlite3_exec(writing->index,
                             "PRAGMA journal_mode = OFF; CREATE TABLE d (id INTEGER PRIMARY KEY, facts BLOB); BEGIN",
                             NULL, NULL, NULL);
    if (!error)
        error = sqlite3_prepare_v2(writing->index, "REPLACE INTO d VALUES (?, ?)", -1, &writing->insert, NULL);
    if (!error)
        error = sqlite3_prepare_v2(writing->index, "SELECT facts FROM d WHERE id = ?", -1, &writing->select, NULL);
    return error;
}

static void write_rows(struct writing *writing)
{
    if (trace_has_counters(writing->trace))
        writing->index_error = open_index(writing);
    struct visitor visitor = {.call = write_call,
                              .dispatch = write_dispatch,
                              .copy = write_copy,
                              .range = write_range,
                              .end_process = end_process,
                              .user = writing};
    trace_scan(writing->trace, &visitor, "exporting");
    if (writing->index_error) {
        complain("cannot join the counters to their kernels: %s (it needs room in TMPDIR)",
                 sqlite3_errstr(writing->index_error));
        writing->folder.has_failed = true;
    } else if (writing->select) {
        counters_scan(writing->trace, write_counter, writing);
    }
    sqlite3_finalize(writing->insert);
    sqlite3_finalize(writing->select);
    sqlite3_close(writing->index);
    map_free(&writing->apis, free);
}

bool export_rocprof(struct trace *trace, struct time_window window, const char *folder, bool may_replace)
{
    if (!output_make_folder(folder, may_replace))
        return false;
    struct writing writing = {
        .trace = trace, .window = window, .folder = {.path = folder}, .ranges = range_times_begin()};
    writing.kernels = rocprof_open(&writing.folder, "kernel", "_trace", KERNEL_COLUMNS);
    writing.copies = rocprof_open(&writing.folder, "memory_copy", "_trace", COPY_COLUMNS);
    writing.markers = rocprof_open(&writing.folder, "marker", "_api_trace", API_COLUMNS);
    writing.counters = rocprof_open(&writing.folder, "counter", "_collection", COUNTER_COLUMNS);
    if (!writing.folder.has_failed)
        write_rows(&writing);
    return rocprof_finish(&writing.folder);
}
