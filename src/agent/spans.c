/* The agent's callbacks for everything but calls. */
#include "agent/spans.h"

#include <string.h>

#include "agent/definitions.h"

static bool matches(const regex_t *pattern, const char *name)
{
    return regexec(pattern, name, 0, NULL, 0) == 0;
}

/* Only a kernel that passed the filters is ever defined, so the definitions remember the verdicts too. */
static bool passes_filters(struct outlet *outlet, const pitot_record *record, const struct span_settings *settings)
{
    if (record->kind != PITOT_KIND_DISPATCH || (!settings->kernel && !settings->exclude_kernel))
        return true;
    uint32_t *slot = defined_slot(outlet, record->name_id);
    if ((*slot & ~DEFINED_AS_EXCLUDED) == record->name_id)
        return !(*slot & DEFINED_AS_EXCLUDED);
    if ((!settings->kernel || matches(settings->kernel, record->name)) &&
        (!settings->exclude_kernel || !matches(settings->exclude_kernel, record->name)))
        return true;
    *slot = record->name_id | DEFINED_AS_EXCLUDED;
    return false;
}

static bool define_all(struct outlet *outlet, const pitot_record *record)
{
    if (record->kind == PITOT_KIND_ALLOCATION)
        return define_runtime(outlet, record);
    return define_device(outlet, record) && (record->kind == PITOT_KIND_COPY || define_name(outlet, record));
}

static struct span_record span_fields(const pitot_record *record)
{
    return (struct span_record){record->id, record->state, record->thread_id, record->start_ticks, record->end_ticks};
}

static struct command_record command_fields(const pitot_record *record, uint64_t call_id)
{
    const pitot_command_details *command = &record->command;
    return (struct command_record){
        .span = span_fields(record),
        .call_id = call_id,
        .device = command->device->id,
        .queue = command->queue,
        .queued_ticks = command->queued_ticks,
        .queued_ns = command->times.queued_ns,
        .submit_ns = command->times.submit_ns,
        .start_ns = command->times.start_ns,
        .end_ns = command->times.end_ns,
    };
}

static bool write_span(struct outlet *outlet, const pitot_record *record, const struct span_settings *settings)
{
    uint64_t call_id = settings->records_calls ? record->call_id : 0;
    const pitot_command_details *command = &record->command;
    if (record->kind == PITOT_KIND_DISPATCH) {
        struct dispatch_record fields = {.command = command_fields(record, call_id), .name = record->name_id};
        memcpy(fields.grid, command->grid, sizeof fields.grid);
        memcpy(fields.group, command->group, sizeof fields.group);
        return outlet_write(outlet, RECORD_DISPATCH, &fields, sizeof fields, NULL);
    }
    if (record->kind == PITOT_KIND_COPY) {
        struct copy_record fields = {command_fields(record, call_id), command->direction, command->bytes};
        return outlet_write(outlet, RECORD_COPY, &fields, sizeof fields, NULL);
    }
    if (record->kind == PITOT_KIND_ALLOCATION) {
        struct allocation_record fields = {span_fields(record), call_id, record->runtime->id,
                                           record->allocation.address, record->allocation.bytes};
        return outlet_write(outlet, RECORD_ALLOCATION, &fields, sizeof fields, NULL);
    }
    struct warning_record fields = {record->start_ticks};
    return outlet_write(outlet, RECORD_WARNING, &fields, sizeof fields, record->name);
}

bool record_span_begin(const pitot_record *record, void *user)
{
    struct outlet *outlet = outlet_open();
    if (!outlet)
        return false;
    bool is_wanted = outlet_takes_begins(outlet) && passes_filters(outlet, record, user);
    bool is_written = is_wanted && define_all(outlet, record) && write_span(outlet, record, user);
    if (is_wanted && !is_written)
        outlet_count_loss(LOSS_NO_ROOM);
    outlet_close(outlet);
    return is_written;
}

void record_span_end(const pitot_record *record, void *user)
{
    struct outlet *outlet = outlet_open();
    if (!outlet)
        return;
    if (!write_span(outlet, record, user))
        outlet_count_loss(LOSS_END_NO_ROOM);
    outlet_close(outlet);
}
