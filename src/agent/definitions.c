/* Definitions, which each thread sends ahead of its first record that needs them. */
#include "agent/definitions.h"

#include <assert.h>
#include <string.h>

#include <pitot/runtime.h>

enum {
    STRING_PART_BYTES = 2048,
    MAX_OPERATION_BYTES = sizeof(struct wire_header) + sizeof(struct operation_record) +
                          (PITOT_MAX_PARAMETERS + 1) * (sizeof(uint64_t) + PITOT_MAX_IDENTIFIER + 1),
};

static_assert((int)MAX_OPERATION_BYTES <= MAX_RECORD_BYTES, "an operation's definition must fit a chunk");

static bool mark_if(bool is_written, struct outlet *outlet, uint32_t id)
{
    if (is_written)
        *defined_slot(outlet, id) = id;
    return is_written;
}

bool define_runtime(struct outlet *outlet, const pitot_record *record)
{
    const pitot_runtime_description *runtime = record->runtime;
    if (is_defined(outlet, runtime->id))
        return true;
    struct runtime_record fields = {runtime->id, runtime->instance, runtime->version};
    return mark_if(outlet_write(outlet, RECORD_RUNTIME, &fields, sizeof fields, runtime->name), outlet, runtime->id);
}

COLD bool define_operation(struct outlet *outlet, const pitot_record *call)
{
    const pitot_operation_description *operation = call->call.operation;
    size_t bytes = sizeof(struct wire_header) + sizeof(struct operation_record) + strlen(operation->name) + 1;
    for (uint32_t i = 0; i < operation->parameter_count; i++)
        bytes += sizeof(uint64_t) + strlen(operation->parameters[i].name) + 1;
    struct wire_header *header =
        define_runtime(outlet, call) ? outlet_reserve(outlet, wire_words(bytes) * WIRE_WORD_BYTES) : NULL;
    if (!header)
        return false;

    struct operation_record fields = {operation->id, call->runtime->id, operation->result_rule, operation->returns};
    uint64_t *types = mempcpy(header + 1, &fields, sizeof fields);
    char *end = stpcpy((char *)(types + operation->parameter_count), operation->name) + 1;
    for (uint32_t i = 0; i < operation->parameter_count; i++) {
        types[i] = operation->parameters[i].type;
        end = stpcpy(end, operation->parameters[i].name) + 1;
    }
    outlet_commit_until(
        outlet, (struct wire_header){.kind = RECORD_OPERATION, .value_count = (uint8_t)operation->parameter_count},
        end);
    return mark_if(true, outlet, operation->id);
}

COLD bool define_device(struct outlet *outlet, const pitot_record *command)
{
    const pitot_device_description *device = command->command.device;
    struct device_record fields = {device->id, command->runtime->id, device->index, device->type};
    bool is_written =
        define_runtime(outlet, command) && outlet_write(outlet, RECORD_DEVICE, &fields, sizeof fields, device->name);
    return mark_if(is_written, outlet, device->id);
}

COLD bool define_name(struct outlet *outlet, const pitot_record *record)
{
    struct string_record fields = {.id = record->name_id};
    do {
        size_t length = strnlen(record->name + fields.offset, STRING_PART_BYTES);
        struct wire_header *header =
            outlet_reserve(outlet, sizeof *header + sizeof fields + wire_words(length + 1) * WIRE_WORD_BYTES);
        if (!header)
            return false;
        char *end = mempcpy(mempcpy(header + 1, &fields, sizeof fields), record->name + fields.offset, length);
        *end++ = '\0';
        outlet_commit_until(outlet, (struct wire_header){.kind = RECORD_STRING}, end);
        fields.offset += length;
    } while (record->name[fields.offset]);
    return mark_if(true, outlet, record->name_id);
}
