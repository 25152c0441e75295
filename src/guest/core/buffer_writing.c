/* A tool's buffers: the writers' side. */
#include <errno.h>
#include <string.h>

#include "base/arguments.h"
#include "base/lock.h"
#include "base/text.h"
#include "core/buffers.h"
#include "core/threads.h"

static bool is_consumer(const pitot_buffer *buffer, uint32_t thread_id)
{
    return atomic_load_explicit(&buffer->consumer_id, memory_order_relaxed) == thread_id;
}

static ALWAYS_INLINE bool try_to_be_busy(pitot_buffer *buffer, struct buffer_writer *writer)
{
    atomic_store_explicit(&writer->is_busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); /* the consumer's threads_fence() does the rest */
    return !atomic_load_explicit(&buffer->is_reclaiming, memory_order_acquire);
}

static COLD void wait_out_reclaiming(pitot_buffer *buffer, struct buffer_writer *writer)
{
    unsigned round = 0;
    do {
        atomic_store_explicit(&writer->is_busy, false, memory_order_release);
        while (atomic_load(&buffer->is_reclaiming) && buffer->fork_count == core.fork_count)
            back_off(&round);
    } while (!try_to_be_busy(buffer, writer) && buffer->fork_count == core.fork_count);
}

static NOINLINE bool renew(pitot_buffer *buffer, struct buffer_writer *writer, uint32_t thread_id)
{
    if (buffer->fork_count != core.fork_count)
        return false;
    /* A moment's patience is enough to mark the ring as stalled, which makes the next drops cheap. */
    uint64_t patience_ns = buffer->options.drops ? 1 : PATIENCE_SECONDS * NS_PER_SECOND;
    int saved_errno = errno;
    ring_seal(&writer->ring);
    bool has_room = ring_renew(&buffer->ring, &writer->ring, 0, is_consumer(buffer, thread_id) ? 0 : patience_ns);
    errno = saved_errno;
    return has_room;
}

/* Returns the writer, with room for an entry of `bytes`, or NULL after counting a loss. */
static ALWAYS_INLINE struct buffer_writer *begin_entry(pitot_buffer *buffer, const struct thread *thread, size_t bytes)
{
    bool has_writer = thread && thread->slot.index < MAX_BUFFER_WRITERS;
    struct buffer_writer *writer = has_writer ? &buffer->writers[thread->slot.index] : NULL;
    /* Busy already means that we are a signal handler, which interrupted a write. */
    if (LIKELY(writer && !atomic_load_explicit(&writer->is_busy, memory_order_relaxed))) {
        if (UNLIKELY(!try_to_be_busy(buffer, writer)))
            wait_out_reclaiming(buffer, writer);
        if (LIKELY(ring_has_room(&writer->ring, bytes)) || renew(buffer, writer, thread->id))
            return writer;
        atomic_store_explicit(&writer->is_busy, false, memory_order_release);
    }
    atomic_fetch_add_explicit(&buffer->lost, 1, memory_order_relaxed);
    return NULL;
}

static char *entry_body(const struct buffer_writer *writer)
{
    return (char *)ring_cursor(&writer->ring) + sizeof(buffer_entry_size);
}

static ALWAYS_INLINE void end_entry(struct buffer_writer *writer, size_t bytes)
{
    *(buffer_entry_size *)ring_cursor(&writer->ring) = bytes;
    ring_commit(&writer->ring, bytes);
    atomic_store_explicit(&writer->is_busy, false, memory_order_release);
}

static size_t entry_bytes(size_t body_bytes)
{
    return sizeof(buffer_entry_size) + roundup(body_bytes, sizeof(buffer_entry_size));
}

/* The arguments follow the record, and the strings follow them. Strings share what room a chunk has left. */
static void write_call(pitot_buffer *buffer, const pitot_record *record)
{
    const pitot_operation_description *operation = record->call.operation;
    uint32_t count = operation->parameter_count;
    size_t record_bytes = RECORD_COMMON_BYTES + sizeof(pitot_call_details);
    size_t body_bytes = record_bytes + count * sizeof(uint64_t);
    size_t rooms[PITOT_MAX_PARAMETERS];
    size_t text_bytes = 0;
    if (operation->has_strings)
        text_bytes =
            arguments_measure_strings(&record->call, buffer->ring.chunk_bytes - entry_bytes(body_bytes), rooms);
    struct buffer_writer *writer = begin_entry(buffer, own_thread, entry_bytes(body_bytes + text_bytes));
    if (!writer)
        return;

    pitot_record *copy = memcpy(entry_body(writer), record, record_bytes);
    uint64_t *arguments = (uint64_t *)((char *)copy + record_bytes);
    char *text = (char *)(arguments + count);
    copy->call.arguments = arguments;
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = record->call.arguments[i];
        if (text_bytes && rooms[i]) {
            arguments[i] = (uintptr_t)text;
            text += string_copy_or_cut(text, rooms[i], (const char *)(uintptr_t)record->call.arguments[i]) + 1;
        }
    }
    end_entry(writer, entry_bytes(body_bytes + text_bytes));
}

/* The dispatch follows the record, and the values follow that. */
static void write_counters(pitot_buffer *buffer, const pitot_record *record)
{
    size_t value_bytes = record->counters.layout->value_count * sizeof(double);
    size_t bytes = entry_bytes(2 * sizeof *record + value_bytes);
    if (bytes > buffer->ring.chunk_bytes) {
        atomic_fetch_add_explicit(&buffer->lost, 1, memory_order_relaxed);
        (void)pitot_runtime_warn(runtime_of(record),
                                 bytes > MAX_BUFFER_CHUNK_BYTES
                                     ? "a profile has too many values for any buffer; use a callback"
                                     : "a profile has too many values for its buffer; use a larger one, or a callback");
        return;
    }
    struct buffer_writer *writer = begin_entry(buffer, own_thread, bytes);
    if (!writer)
        return;
    pitot_record *copies = memcpy(entry_body(writer), record, sizeof *record);
    copies->counters.dispatch = memcpy(copies + 1, record->counters.dispatch, sizeof *record);
    copies->counters.values = memcpy(copies + 2, record->counters.values, value_bytes);
    end_entry(writer, bytes);
}

/* The text follows the record, and is cut to what a chunk has left. */
static void write_text_attribute(pitot_buffer *buffer, const pitot_record *record)
{
    const char *text = record->attribute.value.text;
    size_t record_bytes = RECORD_COMMON_BYTES + sizeof(pitot_attribute_details);
    size_t text_bytes = strnlen(text, buffer->ring.chunk_bytes - entry_bytes(record_bytes) - 1) + 1;
    struct buffer_writer *writer = begin_entry(buffer, own_thread, entry_bytes(record_bytes + text_bytes));
    if (!writer)
        return;
    pitot_record *copy = memcpy(entry_body(writer), record, record_bytes);
    char *kept = (char *)copy + record_bytes;
    string_copy_or_cut(kept, text_bytes, text);
    copy->attribute.value.text = kept;
    end_entry(writer, entry_bytes(record_bytes + text_bytes));
}

void buffer_take_record(const pitot_record *record, void *user)
{
    pitot_buffer *buffer = user;
    if (is_consumer(buffer, record->thread_id)) /* or each batch could cause the next, without end */
        return;
    if (record->kind == PITOT_KIND_CALL) {
        write_call(buffer, record);
        return;
    }
    if (record->kind == PITOT_KIND_COUNTERS) {
        write_counters(buffer, record);
        return;
    }
    if (record->kind == PITOT_KIND_ATTRIBUTE && record->attribute.value.type == PITOT_TYPE_STRING &&
        record->attribute.value.text) {
        write_text_attribute(buffer, record);
        return;
    }
    struct buffer_writer *writer = begin_entry(buffer, own_thread, entry_bytes(sizeof *record));
    if (writer) {
        memcpy(entry_body(writer), record, sizeof *record);
        end_entry(writer, entry_bytes(sizeof *record));
    }
}

pitot_status pitot_buffer_write(pitot_buffer *buffer, const void *bytes, size_t size)
{
    static const pitot_runtime_description no_runtime = {.name = ""};
    if (UNLIKELY(!handles_is_live(&buffer_handles, buffer)))
        return handles_refuse(buffer, "buffer", __func__);
    if (UNLIKELY(!bytes))
        return NULL_ARGUMENT();
    size_t record_bytes = RECORD_COMMON_BYTES + sizeof(pitot_data_details);
    size_t most = buffer->ring.chunk_bytes - entry_bytes(record_bytes);
    if (UNLIKELY(size == 0 || size > most))
        return FAILURE(PITOT_ERROR_SIZE, "this buffer takes 1 to %zu bytes at a time, not %zu", most, size);
    if (UNLIKELY(atomic_load_explicit(&buffer->is_closed, memory_order_relaxed) ||
                 buffer->fork_count != core.fork_count))
        return FAILURE(PITOT_ERROR_STATE, "the buffer's tool has ended, or this is the child of a fork");
    const struct thread *thread = thread_get();
    struct buffer_writer *writer = begin_entry(buffer, thread, entry_bytes(record_bytes + size));
    if (UNLIKELY(!writer))
        return FAILURE(PITOT_ERROR_LIMIT, "the buffer is full, so the record was dropped");

    pitot_record *record = memset(entry_body(writer), 0, RECORD_COMMON_BYTES);
    record->kind = PITOT_KIND_DATA;
    record->state = PITOT_STATE_DONE;
    record->thread_id = thread->id;
    record->name = "";
    record->runtime = &no_runtime;
    record->external_id = thread->external_tops[buffer->tool->index];
    record->data = (pitot_data_details){memcpy((char *)record + record_bytes, bytes, size), size};
    end_entry(writer, entry_bytes(record_bytes + size));
    return PITOT_OK;
}
