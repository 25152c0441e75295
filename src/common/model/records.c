/* The fields of each kind of record. A stream names its fields, so new ones may be added anywhere. */
#include "model/records.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define AT(type, member) (offsetof(struct type, member) / sizeof(uint64_t))
#define FIELDS_IN(type) (sizeof(struct type) / sizeof(uint64_t))

/* It is the widest. Any other that outgrows the limit overflows its list of fields below, which is an error too. */
static_assert(FIELDS_IN(counts_record) <= RECORD_MAX_FIELDS, "the format allows a kind no more fields");

/* Guessed to repeat, to count up by one, or to be near another field. */
#define STEADY(type, member, name) [AT(type, member)] = {name, AT(type, member), 0}
#define COUNTING(type, member, name) [AT(type, member)] = {name, AT(type, member), 1}
#define NEAR(type, member, name, base) [AT(type, member)] = {name, AT(type, base), 0}
#define PLAIN(type, member) STEADY(type, member, #member)

#define SPAN_FIELDS(start_base)                                                           \
    COUNTING(span_record, id, "id"), PLAIN(span_record, status), PLAIN(span_record, tid), \
        NEAR(span_record, start_ticks, "start_ticks", start_base),                        \
        NEAR(span_record, end_ticks, "end_ticks", start_ticks)

#define COMMAND_FIELDS                                                                                           \
    SPAN_FIELDS(start_ticks), NEAR(command_record, call_id, "call_id", span.id), PLAIN(command_record, stack),   \
        PLAIN(command_record, device), PLAIN(command_record, queue), PLAIN(command_record, queued_within_ticks), \
        PLAIN(command_record, queued_ns), NEAR(command_record, submit_ns, "submit_ns", queued_ns),               \
        NEAR(command_record, start_ns, "start_ns", submit_ns), NEAR(command_record, end_ns, "end_ns", start_ns)

#define DISPATCH_FIELDS                                                                             \
    COMMAND_FIELDS, PLAIN(dispatch_record, name), STEADY(dispatch_record, grid[0], "grid_x"),       \
        STEADY(dispatch_record, grid[1], "grid_y"), STEADY(dispatch_record, grid[2], "grid_z"),     \
        STEADY(dispatch_record, group[0], "group_x"), STEADY(dispatch_record, group[1], "group_y"), \
        STEADY(dispatch_record, group[2], "group_z")

/* clang-format off */
const struct kind_layout kind_layouts[RECORD_KIND_COUNT] = {
    [RECORD_LAYOUT] = {"layout", FIELDS_IN(layout_record), 0, {
        PLAIN(layout_record, kind),
        PLAIN(layout_record, key_field)}},
    [RECORD_PROCESS] = {"process", FIELDS_IN(process_record), 0, {
        PLAIN(process_record, pid),
        PLAIN(process_record, role),
        PLAIN(process_record, run),
        PLAIN(process_record, pass),
        PLAIN(process_record, rank_plus_one),
        PLAIN(process_record, rank_count),
        PLAIN(process_record, wall_error_ns),
        PLAIN(process_record, start_ticks),
        PLAIN(process_record, origin_ns),
        PLAIN(process_record, origin_wall_ns),
        PLAIN(process_record, omitted_kinds),
        PLAIN(process_record, filters_hash)}},
    [RECORD_ENDING] = {"ending", FIELDS_IN(ending_record), 0, {
        PLAIN(ending_record, cause),
        PLAIN(ending_record, number),
        PLAIN(ending_record, ticks),
        PLAIN(ending_record, stop_ticks),
        PLAIN(ending_record, stream_count)}},
    [RECORD_LOSS] = {"loss", FIELDS_IN(loss_record), 0, {
        PLAIN(loss_record, records)}},
    [RECORD_WARNING] = {"warning", FIELDS_IN(warning_record), 0, {
        PLAIN(warning_record, ticks)}},
    [RECORD_CLOCK] = {"clock", FIELDS_IN(clock_record), 0, {
        PLAIN(clock_record, ticks),
        PLAIN(clock_record, ns)}},
    [RECORD_STRING] = {"string", FIELDS_IN(string_record), 0, {
        COUNTING(string_record, id, "id"),
        PLAIN(string_record, offset)}},
    [RECORD_THREAD] = {"thread", FIELDS_IN(thread_record), 0, {
        COUNTING(thread_record, tid, "tid")}},
    [RECORD_RUNTIME] = {"runtime", FIELDS_IN(runtime_record), 0, {
        PLAIN(runtime_record, id),
        PLAIN(runtime_record, instance),
        PLAIN(runtime_record, version)}},
    [RECORD_OPERATION] = {"operation", FIELDS_IN(operation_record), 0, {
        PLAIN(operation_record, id),
        PLAIN(operation_record, runtime),
        PLAIN(operation_record, result_rule),
        PLAIN(operation_record, returns),
        PLAIN(operation_record, role)}},
    [RECORD_DEVICE] = {"device", FIELDS_IN(device_record), 0, {
        PLAIN(device_record, id),
        PLAIN(device_record, runtime),
        PLAIN(device_record, index),
        PLAIN(device_record, type),
        PLAIN(device_record, report_delay_ms)}},
    [RECORD_METRIC] = {"metric", FIELDS_IN(metric_record), 0, {
        PLAIN(metric_record, layer)}},
    [RECORD_REQUEST] = {"request", FIELDS_IN(request_record), 0, {
        PLAIN(request_record, job)}},
    [RECORD_COUNTER] = {"counter", FIELDS_IN(counter_record), 0, {
        PLAIN(counter_record, set),
        COUNTING(counter_record, index, "index"),
        PLAIN(counter_record, first),
        PLAIN(counter_record, accumulation),
        PLAIN(counter_record, is_property)}},
    [RECORD_COUNTS] = {"sample", FIELDS_IN(counts_record), AT(dispatch_record, name), {
        DISPATCH_FIELDS,
        PLAIN(counts_record, set),
        PLAIN(counts_record, first)}},
    [RECORD_PAUSE] = {"pause", FIELDS_IN(pause_record), 0, {
        PLAIN(pause_record, start_ticks),
        NEAR(pause_record, end_ticks, "end_ticks", start_ticks)}},
    [RECORD_QUEUE] = {"queue", FIELDS_IN(queue_record), 0, {
        COUNTING(queue_record, id, "id")}},
    [RECORD_CALL] = {"call", FIELDS_IN(call_record), AT(call_record, operation), {
        SPAN_FIELDS(end_ticks),
        PLAIN(call_record, operation),
        PLAIN(call_record, result),
        PLAIN(call_record, stack)}},
    [RECORD_DISPATCH] = {"dispatch", FIELDS_IN(dispatch_record), 0, {
        DISPATCH_FIELDS}},
    [RECORD_COPY] = {"copy", FIELDS_IN(copy_record), 0, {
        COMMAND_FIELDS,
        PLAIN(copy_record, direction),
        PLAIN(copy_record, bytes),
        PLAIN(copy_record, is_asynchronous),
        PLAIN(copy_record, is_redundant)}},
    [RECORD_ALLOCATION] = {"allocation", FIELDS_IN(allocation_record), 0, {
        SPAN_FIELDS(start_ticks),
        NEAR(allocation_record, call_id, "call_id", span.id),
        PLAIN(allocation_record, stack),
        PLAIN(allocation_record, runtime),
        PLAIN(allocation_record, address),
        PLAIN(allocation_record, bytes)}},
    [RECORD_RANGE] = {"range", FIELDS_IN(range_record), 0, {
        SPAN_FIELDS(end_ticks),
        PLAIN(range_record, name),
        PLAIN(range_record, form),
        PLAIN(range_record, depth)}},
};
/* clang-format on */

const char *record_text(const struct record *record, size_t index)
{
    size_t offset = 0;
    for (; index > 0 && offset < record->text_bytes; index--)
        offset += strlen(record->text + offset) + 1;
    return offset < record->text_bytes ? record->text + offset : "";
}

struct record *record_clone(const struct record *record)
{
    size_t field_count = kind_layouts[record->kind].field_count;
    size_t words = field_count + record->value_count;
    struct record *clone = malloc(sizeof *clone + words * sizeof(uint64_t) + record->text_bytes);
    if (!clone)
        return NULL;
    uint64_t *fields = (uint64_t *)(clone + 1);
    *clone = *record;
    clone->fields = memcpy(fields, record->fields, field_count * sizeof(uint64_t));
    clone->values = fields + field_count;
    clone->text = (const char *)(fields + words);
    if (record->value_count)
        memcpy(fields + field_count, record->values, record->value_count * sizeof(uint64_t));
    if (record->text_bytes)
        memcpy(fields + words, record->text, record->text_bytes);
    return clone;
}
