/* The agent's callbacks for calls. The enter is a record of its own, so a trace shows the call that a thread died or
 * hung in. */
#include "agent/calls.h"

#include <string.h>

#include "agent/definitions.h"
#include "base/text.h"

static ALWAYS_INLINE struct wire_header enter_header(const pitot_record *call, uint32_t count)
{
    return (struct wire_header){(uint16_t)(wire_words(sizeof(struct wire_call)) + count), WIRE_CALL_ENTER,
                                (uint8_t)count, call->name_id};
}

static ALWAYS_INLINE void fill_enter(struct wire_call *wire, const pitot_record *call, uint32_t count)
{
    const uint64_t *arguments = call->call.arguments;
    wire->header = enter_header(call, count);
    wire->id = call->id;
    wire->ticks = call->start_ticks;
    /* Word by word: a wider load would stall on the narrow stores that have just written the arguments. */
    for (uint32_t i = 0; i < count; i++)
        wire->values[i] = ((const volatile uint64_t *)arguments)[i];
}

static const char *string_argument(const pitot_record *call, uint32_t index)
{
    bool is_string = call->call.operation->parameters[index].type == PITOT_TYPE_STRING;
    return is_string ? (const char *)(uintptr_t)call->call.arguments[index] : NULL;
}

/* The strings of a call share one record's room equally. */
static bool write_enter_with_strings(struct outlet *outlet, const pitot_record *call)
{
    const pitot_operation_description *operation = call->call.operation;
    uint32_t count = operation->parameter_count;
    size_t fixed_bytes = sizeof(struct wire_call) + count * sizeof(uint64_t);
    size_t string_count = 0;
    for (uint32_t i = 0; i < count; i++)
        string_count += string_argument(call, i) != NULL;
    size_t rooms[RECORD_MAX_VALUES] = {0};
    size_t text_bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *string = string_argument(call, i);
        size_t share = (MAX_RECORD_BYTES - fixed_bytes) / MAX(string_count, 1U);
        rooms[i] = string ? MAX(strnlen(string, share - 1) + 1, sizeof CUT_MARK + 1) : 0;
        text_bytes += rooms[i];
    }
    struct wire_call *wire = outlet_reserve(outlet, fixed_bytes + wire_words(text_bytes) * WIRE_WORD_BYTES);
    if (!wire)
        return false;

    fill_enter(wire, call, count);
    char *end = (char *)&wire->values[count];
    for (uint32_t i = 0; i < count; i++) {
        if (rooms[i]) {
            wire->values[i] = 1;
            end += string_copy_or_cut(end, rooms[i], string_argument(call, i)) + 1;
        }
    }
    outlet_commit_until(outlet, enter_header(call, count), end);
    return true;
}

static NOINLINE bool enter_slowly(struct outlet *outlet, const pitot_record *call)
{
    bool is_wanted = outlet_takes_begins(outlet);
    bool is_written = is_wanted && (is_defined(outlet, call->name_id) || define_operation(outlet, call)) &&
                      write_enter_with_strings(outlet, call);
    if (is_wanted && !is_written)
        outlet_count_loss(LOSS_NO_ROOM);
    outlet_close(outlet);
    return is_written;
}

bool record_call_enter(const pitot_record *call, void *user)
{
    (void)user;
    struct outlet *outlet = outlet_open();
    if (UNLIKELY(!outlet))
        return false;
    const pitot_operation_description *operation = call->call.operation;
    uint32_t count = operation->parameter_count;
    size_t bytes = sizeof(struct wire_call) + count * sizeof(uint64_t);
    if (UNLIKELY(!outlet_takes_begins(outlet) || !is_defined(outlet, call->name_id) || operation->has_strings ||
                 !ring_has_room(&outlet->writer, bytes + EXIT_RESERVE_BYTES)))
        return enter_slowly(outlet, call);

    fill_enter(ring_cursor(&outlet->writer), call, count);
    ring_commit(&outlet->writer, bytes);
    outlet_close(outlet);
    return true;
}

void record_call_exit(const pitot_record *call, void *user)
{
    (void)user;
    struct outlet *outlet = outlet_open();
    if (UNLIKELY(!outlet))
        return;
    uint8_t count = call->call.operation->returns != PITOT_TYPE_NONE;
    struct wire_call *wire = LIKELY(ring_has_room(&outlet->writer, sizeof *wire + sizeof(uint64_t)))
                                 ? ring_cursor(&outlet->writer)
                                 : outlet_reserve_slowly(outlet);
    if (LIKELY(wire)) {
        uint16_t words = (uint16_t)(wire_words(sizeof *wire) + count);
        wire->header = (struct wire_header){words, WIRE_CALL_EXIT, count, (uint32_t)call->call.result};
        wire->id = call->id;
        wire->ticks = call->end_ticks;
        wire->values[0] = call->call.returned;
        ring_commit(&outlet->writer, (size_t)words * WIRE_WORD_BYTES);
    } else {
        outlet_count_loss(LOSS_END_NO_ROOM);
    }
    outlet_close(outlet);
}
