/* The agent's callbacks for calls. The enter is a record of its own, so a trace shows the call that a thread died or
 * hung in. */
#include "agent/calls.h"

#include "agent/definitions.h"
#include "agent/own_work.h"
#include "base/arguments.h"
#include "base/text.h"

enum {
    PREFETCH_BYTES = 2048
};

static struct wire_header enter_header(const pitot_record *call, uint32_t count)
{
    return (struct wire_header){(uint16_t)(wire_words(sizeof(struct wire_call)) + count), WIRE_CALL_ENTER,
                                (uint8_t)count, call->name_id};
}

static ALWAYS_INLINE void fill_enter(struct wire_call *wire, const pitot_record *call, size_t count)
{
    /* Word by word: a wider load would stall on the narrow stores that have just written the arguments. */
    const volatile uint64_t *arguments = call->call.arguments;
    wire->id = call->id;
    wire->ticks = call->start_ticks;
    for (size_t i = 0; i < count; i++)
        wire->values[i] = arguments[i];
}

/* The strings of a call share one record's room equally. */
static bool write_enter(struct sender *sender, const pitot_record *call, const void *expected_place)
{
    const pitot_operation_description *operation = call->call.operation;
    uint32_t count = operation->parameter_count;
    size_t fixed_bytes = sizeof(struct wire_call) + count * sizeof(uint64_t);
    size_t rooms[RECORD_MAX_VALUES];
    size_t text_bytes =
        operation->has_strings ? arguments_measure_strings(&call->call, MAX_RECORD_BYTES - fixed_bytes, rooms) : 0;
    struct wire_call *wire = sender_reserve(sender, fixed_bytes + wire_words(text_bytes) * WIRE_WORD_BYTES);
    if (!wire)
        return false;
    if (wire != expected_place) {
        wire->id = call->id; /* a new chunk's page faults here */
        own_work_skip(call);
    }

    fill_enter(wire, call, count);
    char *end = (char *)&wire->values[count];
    for (uint32_t i = 0; text_bytes && i < count; i++) {
        if (rooms[i]) {
            wire->values[i] = 1;
            end += string_copy_or_cut(end, rooms[i], (const char *)(uintptr_t)call->call.arguments[i]) + 1;
        }
    }
    sender_commit_until(sender, enter_header(call, count), end);
    return true;
}

static struct wire_header *plain_enter_slot(struct sender *sender, const pitot_record *call)
{
    return &sender->plain_enters[call->name_id % PLAIN_ENTER_SLOTS];
}

static NOINLINE bool enter_in_full(const pitot_record *call)
{
    const void *expected_place = own_work_expected_place();
    struct sender *sender = sender_open();
    if (!sender)
        return false;
    const pitot_operation_description *operation = call->call.operation;
    bool is_wanted = open_sender_takes_begins(sender);
    bool is_written = is_wanted && (is_defined(sender, call->name_id) || define_operation(sender, call)) &&
                      write_enter(sender, call, expected_place);
    if (is_wanted && !is_written)
        sender_count_loss(LOSS_NO_ROOM);
    bool is_plain = is_written && !operation->has_strings;
    *plain_enter_slot(sender, call) =
        is_plain ? enter_header(call, operation->parameter_count) : (struct wire_header){0};
    sender_close(sender);
    return is_written;
}

bool record_call_enter(const pitot_record *call, void *user)
{
    (void)user;
    struct sender *sender = own_sender;
    if (!sender_try_open(sender))
        return enter_in_full(call);
    const struct wire_header *header = plain_enter_slot(sender, call);
    size_t bytes = (size_t)header->words * WIRE_WORD_BYTES;
    if (UNLIKELY(header->extra != call->name_id || !ring_has_room(&sender->writer, bytes + EXIT_RESERVE_BYTES))) {
        sender_close(sender);
        return enter_in_full(call);
    }

    struct wire_call *wire = ring_cursor(&sender->writer);
    size_t count = header->value_count;
    /* The recorder's core read these lines last. The next chunk usually follows this one. */
    __builtin_prefetch((char *)wire + PREFETCH_BYTES, 1);
    __builtin_prefetch((char *)wire + PREFETCH_BYTES + CACHE_LINE_BYTES, 1);
    wire->header = *header;
    fill_enter(wire, call, count);
    ring_commit(&sender->writer, bytes);
    sender_close(sender);
    return true;
}

enum {
    MAX_EXIT_BYTES = sizeof(struct wire_call) + sizeof(uint64_t)
};

static ALWAYS_INLINE void write_exit(struct sender *sender, const pitot_record *call)
{
    struct wire_call *wire = ring_cursor(&sender->writer);
    uint32_t result = (uint32_t)call->call.result;
    wire->id = call->id;
    wire->ticks = call->end_ticks;
    if (LIKELY(call->call.operation->returns == PITOT_TYPE_NONE)) {
        wire->header = (struct wire_header){sizeof *wire / WIRE_WORD_BYTES, WIRE_CALL_EXIT, 0, result};
        ring_commit(&sender->writer, sizeof *wire);
    } else {
        wire->header = (struct wire_header){MAX_EXIT_BYTES / WIRE_WORD_BYTES, WIRE_CALL_EXIT, 1, result};
        wire->values[0] = call->call.returned;
        ring_commit(&sender->writer, MAX_EXIT_BYTES);
    }
}

static NOINLINE void exit_in_full(const pitot_record *call)
{
    struct sender *sender = sender_open();
    if (!sender)
        return;
    if (ring_has_room(&sender->writer, MAX_EXIT_BYTES) || sender_reserve_slowly(sender))
        write_exit(sender, call);
    else
        sender_count_loss(LOSS_END_NO_ROOM);
    sender_close(sender);
}

void record_call_exit(const pitot_record *call, void *user)
{
    (void)user;
    struct sender *sender = own_sender;
    if (UNLIKELY(!sender_try_open(sender))) {
        exit_in_full(call);
    } else if (UNLIKELY(!ring_has_room(&sender->writer, MAX_EXIT_BYTES))) {
        sender_close(sender);
        exit_in_full(call);
    } else {
        write_exit(sender, call);
        sender_close(sender);
    }
}
