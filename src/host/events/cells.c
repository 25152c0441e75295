/* What a field of the schema holds in a row of a batch. */
#include "events/cells.h"

#include <string.h>

static const char *name_state(pitot_state state)
{
    return state == PITOT_STATE_OPEN ? "unfinished" : state == PITOT_STATE_DONE ? "done" : "failed";
}

static ALWAYS_INLINE const char *text_of(const struct batch *batch, const struct field *field, size_t row)
{
    uint64_t word = batch_word(batch, field->stored.member, row);
    switch (field->source) {
    case FROM_STRING:
        return word ? definitions_name(batch->definitions, word) : NULL;
    case FROM_RAW_NAME:
        return definitions_name(batch->definitions, word);
    case FROM_NAME:
        return batch->name[row];
    case FROM_STATE:
        return batch_outcome_is_unknown(batch, row) ? NULL : name_state(batch_state(batch, row));
    case FROM_ODD_STATE:
        if (batch_state(batch, row) == PITOT_STATE_DONE)
            return NULL;
        return batch_outcome_is_unknown(batch, row) ? "unknown" : name_state(batch_state(batch, row));
    case FROM_RUNTIME:
        return batch_runtime(batch, row);
    default:
        return batch->device[row]->name;
    }
}

static ALWAYS_INLINE int64_t integer_of(const struct batch *batch, const struct field *field, size_t row)
{
    size_t member = field->stored.member;
    uint64_t word = batch_word(batch, member, row);
    switch (field->source) {
    case FROM_NUMBER:
        return (int32_t)word;
    case FROM_NONZERO:
        return batch_size(batch, member, row);
    case FROM_OPTIONAL:
        return word ? integer_from_stored(word) : UNKNOWN;
    case FROM_ID:
        return word || (field->flags & FIELD_NEVER_NULL) ? trace_wide_id(batch->process, word) : UNKNOWN;
    case FROM_START:
        return batch->start_ns[row];
    case FROM_END:
        return batch->end_ns[row];
    case FROM_QUEUED:
        return batch->queued_ns[row];
    case FROM_SUBMIT:
        return batch->submit_ns[row];
    case FROM_SUSPECT:
        return (batch->flags[row] & ROW_IS_SUSPECT) != 0;
    case FROM_RESULT:
        return batch_call_result(batch, row);
    case FROM_DEVICE_ID:
        if (batch_has_commands(batch))
            return batch->device[row]->id;
        return word ? definitions_device(batch->definitions, word)->id : UNKNOWN;
    case FROM_PID:
        return batch->process->pid;
    default:
        return batch->process->id;
    }
}

union cell batch_cell(const struct batch *batch, const struct field *field, size_t row)
{
    switch (field_type(field)) {
    case FIELD_TEXT:
        return (union cell){.text = text_of(batch, field, row)};
    case FIELD_REAL:
        return (union cell){.real = real_from_stored(batch_word(batch, field->stored.member, row))};
    default:
        return (union cell){integer_of(batch, field, row)};
    }
}

/* NULL unless the batch has the field as it is. */
static const void *find_column(const struct batch *batch, enum field_source source)
{
    const void *const columns[] = {[FROM_START] = batch->start_ns,
                                   [FROM_END] = batch->end_ns,
                                   [FROM_QUEUED] = batch->queued_ns,
                                   [FROM_SUBMIT] = batch->submit_ns,
                                   [FROM_NAME] = batch->name};
    return source < COUNT_OF(columns) ? columns[source] : NULL;
}

/* Whether it is sure to be the same in all rows. */
static bool is_steady(const struct batch *batch, const struct field *field)
{
    bool is_of_word = field->source < FROM_SHAPE || field->source == FROM_RAW_NAME;
    bool is_of_device =
        batch_has_commands(batch) &&
        (field->source == FROM_RUNTIME || field->source == FROM_DEVICE_NAME || field->source == FROM_DEVICE_ID);
    if (is_of_word || is_of_device)
        return !batch->stored->members[is_of_word ? field->stored.member : MEMBER(command_record, device)].row_mask;
    return field->source == FROM_PID || field->source == FROM_PROCESS_ID;
}

void batch_cells(const struct batch *batch, const struct field *field, union cell *cells)
{
    const void *column = find_column(batch, field->source);
    if (column) {
        memcpy(cells, column, batch->count * sizeof *cells);
        return;
    }
    bool is_same = is_steady(batch, field);
    for (size_t row = 0; row < batch->count; row++)
        cells[row] = row && is_same ? cells[0] : batch_cell(batch, field, row);
}
