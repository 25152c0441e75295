/* The agent's callbacks for everything but calls. */
#include "agent/spans.h"

#include "agent/capture.h"
#include "agent/counters.h"
#include "agent/definitions.h"
#include "agent/own_work.h"
#include "agent/span_fields.h"

static bool passes_filters(struct sender *sender, const pitot_record *record, const struct span_settings *settings)
{
    if (record->kind != PITOT_KIND_DISPATCH || (!settings->kernels.has_include && !settings->kernels.has_exclude))
        return true;
    struct verdict *verdict = &sender->verdicts[record->name_id % VERDICT_SLOTS];
    if (!verdict->match || verdict->name_id != record->name_id) {
        *verdict = (struct verdict){record->name_id, kernel_filter_match(&settings->kernels, record->name)};
        sender_note_kernel_match(verdict->match);
    }
    return match_passes(verdict->match);
}

static bool define_all(struct sender *sender, const pitot_record *record)
{
    if (record->kind == PITOT_KIND_ALLOCATION)
        return define_runtime(sender, record->runtime);
    return (is_defined(sender, record->command.device->id) || define_device(sender, record)) &&
           (record->kind == PITOT_KIND_COPY || is_defined(sender, record->name_id) || define_name(sender, record));
}

/* The fields are made in the chunk itself: copying them there would stall on the stores that had just made them. */
static ALWAYS_INLINE bool write_in_place(struct sender *sender, enum record_kind kind, size_t field_bytes,
                                         void (*fill)(void *, const pitot_record *, uint64_t),
                                         const pitot_record *record, uint64_t call_id)
{
    size_t bytes = sizeof(struct wire_header) + field_bytes;
    struct wire_header *header = sender_reserve(sender, bytes);
    if (!header)
        return false;
    *header = (struct wire_header){.words = (uint16_t)wire_words(bytes), .kind = (uint8_t)kind};
    fill(header + 1, record, call_id);
    ring_commit(&sender->writer, bytes);
    return true;
}

static ALWAYS_INLINE bool write_span(struct sender *sender, const pitot_record *record,
                                     const struct span_settings *settings)
{
    uint64_t call_id = settings->records_calls ? record->call_id : 0;
    if (record->kind == PITOT_KIND_DISPATCH)
        return write_in_place(sender, RECORD_DISPATCH, sizeof(struct dispatch_record), fill_dispatch, record, call_id);
    if (record->kind == PITOT_KIND_COPY)
        return write_in_place(sender, RECORD_COPY, sizeof(struct copy_record), fill_copy, record, call_id);
    if (record->kind == PITOT_KIND_ALLOCATION)
        return write_in_place(sender, RECORD_ALLOCATION, sizeof(struct allocation_record), fill_allocation, record,
                              call_id);
    if (record->warning.lost_records)
        return sender_write(sender, RECORD_LOSS, &(struct loss_record){record->warning.lost_records},
                            sizeof(struct loss_record), record->name);
    struct warning_record fields = {record->start_ticks};
    return sender_write(sender, RECORD_WARNING, &fields, sizeof fields, record->name);
}

bool record_span_begin(const pitot_record *record, void *user)
{
    const void *expected_place = own_work_expected_place();
    struct sender *sender = sender_open();
    if (!sender)
        return false;
    bool is_wanted = sender_takes_begins() && passes_filters(sender, record, user);
    bool has_definitions = is_wanted && define_all(sender, record);
    if (has_definitions && record->kind == PITOT_KIND_ALLOCATION && ring_cursor(&sender->writer) != expected_place)
        own_work_skip(record);
    bool is_written = has_definitions && write_span(sender, record, user);
    if (is_wanted && !is_written)
        sender_count_loss(LOSS_NO_ROOM);
    sender_close(sender);
    return is_written;
}

void record_span_end(const pitot_record *record, void *user)
{
    if (UNLIKELY(record->state == PITOT_STATE_CANCELLED) && record->kind == PITOT_KIND_DISPATCH)
        counters_forget_launch(record);
    struct sender *sender = sender_open();
    if (!sender)
        return;
    if (!write_span(sender, record, user))
        sender_count_loss(LOSS_END_NO_ROOM);
    sender_close(sender);
}

enum {
    RANGE_BYTES = sizeof(struct wire_header) + sizeof(struct range_record)
};

/* Into room that is reserved, with a word more if there is a queue. */
static ALWAYS_INLINE void commit_range(struct sender *sender, const pitot_record *range, uint32_t queue)
{
    size_t bytes = RANGE_BYTES + (queue ? sizeof(uint64_t) : 0);
    struct wire_header *header = ring_cursor(&sender->writer);
    *header = (struct wire_header){(uint16_t)wire_words(bytes), RECORD_RANGE, queue != 0, 0};
    struct range_record *fields = (struct range_record *)(header + 1);
    *fields = (struct range_record){span_fields(range), range->name_id, range->range.form, range->range.depth};
    if (queue)
        *(uint64_t *)(fields + 1) = queue;
    ring_commit(&sender->writer, bytes);
}

static ALWAYS_INLINE uint32_t queue_of(const pitot_record *range)
{
    bool is_started = range->range.form == PITOT_RANGE_CROSS_THREAD;
    return is_started ? ((const struct started_range_details *)&range->range)->queue : 0;
}

/* False, with nothing done, unless that is as simple as it usually is. */
static ALWAYS_INLINE bool try_to_write_range(const pitot_record *range, bool is_begin)
{
    struct sender *sender = own_sender;
    if (!sender_try_open(sender))
        return false;
    bool is_simple = !queue_of(range) && (!is_begin || is_defined(sender, range->name_id)) &&
                     ring_has_room(&sender->writer, RANGE_BYTES + EXIT_RESERVE_BYTES);
    if (LIKELY(is_simple))
        commit_range(sender, range, 0);
    sender_close(sender);
    return is_simple;
}

static NOINLINE bool write_range_in_full(const pitot_record *range, bool is_begin)
{
    struct sender *sender = sender_open();
    if (!sender)
        return false;
    bool has_name = !is_begin || is_defined(sender, range->name_id) || define_name(sender, range);
    struct wire_header *header = has_name ? sender_reserve(sender, RANGE_BYTES + sizeof(uint64_t)) : NULL;
    if (header) {
        header->kind = RECORD_RANGE; /* a new chunk's page faults here */
        own_work_skip(range);
        commit_range(sender, range, queue_of(range));
    } else {
        sender_count_loss(is_begin ? LOSS_NO_ROOM : LOSS_END_NO_ROOM);
    }
    sender_close(sender);
    return header != NULL;
}

/* Ranges ask for themselves: a paused context would miss the very range that turns capture on. */
bool record_range_begin(const pitot_record *range, void *user)
{
    (void)user;
    return capture_is_on() && sender_takes_begins() &&
           (try_to_write_range(range, true) || write_range_in_full(range, true));
}

void record_range_end(const pitot_record *range, void *user)
{
    (void)user;
    if (!try_to_write_range(range, false))
        (void)write_range_in_full(range, false);
}
