/* A tool's buffers: the thread that drains each, and the flushes and the close that wait for it. */
#include <unistd.h>

#include "base/futex.h"
#include "base/lock.h"
#include "core/buffers.h"
#include "core/threads.h"

#define LONGEST_SLEEP_NS (3600 * NS_PER_SECOND)

struct handles buffer_handles = HANDLES_OF(struct pitot_buffer);

static FAST_THREAD_LOCAL const pitot_buffer *consumed_here;

static void deliver_batch(uint32_t writer_id, const void *bytes, size_t size, void *user)
{
    (void)writer_id;
    const pitot_buffer *buffer = user;
    const pitot_record *records[MAX_BUFFER_CHUNK_BYTES / RECORD_COMMON_BYTES];
    size_t count = 0;
    for (const char *entry = bytes; entry < (const char *)bytes + size; entry += *(const buffer_entry_size *)entry)
        records[count++] = (const pitot_record *)(entry + sizeof(buffer_entry_size));
    buffer->options.on_batch(records, count, buffer->options.user);
}

static void reclaim_idle_chunks(pitot_buffer *buffer)
{
    atomic_store(&buffer->is_reclaiming, true);
    threads_fence();
    for (uint32_t i = MIN(threads_count(), (uint32_t)MAX_BUFFER_WRITERS); i-- > 0;) {
        struct buffer_writer *writer = &buffer->writers[i];
        if (!atomic_load(&writer->is_busy) && writer->ring.chunk)
            ring_seal(&writer->ring);
    }
    atomic_store(&buffer->is_reclaiming, false);
}

void *buffer_consume(void *argument)
{
    pitot_buffer *buffer = argument;
    consumed_here = buffer;
    atomic_store(&buffer->consumer_id, (uint32_t)gettid());
    uint64_t interval_ns = (uint64_t)buffer->options.flush_interval_ms * NS_PER_MS;
    bool is_pressed = false;
    for (bool is_last_pass = false; !is_last_pass;) {
        bool has_work = atomic_load(&buffer->is_closed) || buffer->flushes_asked != buffer->flushes_done;
        uint64_t sleep_ns = interval_ns ? interval_ns : LONGEST_SLEEP_NS;
        if (!has_work)
            ring_wait(&buffer->reader, is_pressed ? NS_PER_MS : sleep_ns);
        is_last_pass = atomic_load(&buffer->is_closed);
        uint32_t asked = atomic_load(&buffer->flushes_asked);
        if (ring_count_held(&buffer->ring) > buffer->ring.chunk_count / 2)
            reclaim_idle_chunks(buffer);
        ring_drain(&buffer->reader, deliver_batch, buffer);
        /* A writer that was busy kept its chunk, and may now be idle with nobody left to ring. */
        is_pressed = ring_count_held(&buffer->ring) == buffer->ring.chunk_count;
        if (atomic_exchange(&buffer->flushes_done, asked) != asked)
            futex_wake_all(&buffer->flushes_done);
    }
    atomic_store(&buffer->has_drained, true);
    return NULL;
}

bool is_in_callback(void)
{
    return consumed_here || thread_is_in_section();
}

pitot_status pitot_buffer_flush(pitot_buffer *buffer)
{
    if (!handles_is_live(&buffer_handles, buffer))
        return handles_refuse(buffer, "buffer", __func__);
    if (buffer->fork_count != core.fork_count)
        return FAILURE(PITOT_ERROR_STATE, "a buffer delivers nothing in the child of a fork");
    uint32_t ticket = atomic_fetch_add(&buffer->flushes_asked, 1) + 1;
    ring_wake_reader(&buffer->ring);
    if (consumed_here == buffer)
        return FAILURE(PITOT_ERROR_STATE, "on_batch cannot wait for its own buffer; the flush follows its return");

    /* Another callback might be what on_batch is waiting for. */
    uint64_t deadline_ns = is_in_callback() ? clock_ns() + PATIENCE_SECONDS * NS_PER_SECOND : UINT64_MAX;
    for (uint32_t done; (int32_t)((done = atomic_load(&buffer->flushes_done)) - ticket) < 0;) {
        if (atomic_load(&buffer->has_drained)) /* for the last time, at exit */
            break;
        if (clock_ns() > deadline_ns)
            return FAILURE(PITOT_ERROR_TIMEOUT, "a flush from a callback took over %d seconds", PATIENCE_SECONDS);
        futex_wait(&buffer->flushes_done, done, NS_PER_SECOND / 10);
    }
    return PITOT_OK;
}

/* Takes the buffer, or with NULL any buffer, off its tool's list. Whoever gets it is the one to close it. */
static pitot_buffer *unlist(pitot_tool *tool, const pitot_buffer *wanted)
{
    pitot_buffer *found = NULL;
    pthread_mutex_lock(&core.lock);
    for (size_t i = tool->buffers.count; !found && i-- > 0;) {
        if (!wanted || tool->buffers.items[i] == wanted) {
            found = tool->buffers.items[i];
            atomic_fetch_add(&tool->closing_buffers, 1);
            tool->buffers.items[i] = tool->buffers.items[--tool->buffers.count];
        }
    }
    pthread_mutex_unlock(&core.lock);
    return found;
}

static void close_and_join(pitot_buffer *buffer)
{
    atomic_store(&buffer->is_closed, true);
    if (buffer->fork_count == core.fork_count && consumed_here != buffer) { /* on_batch may be calling exit() */
        ring_wake_reader(&buffer->ring);
        pthread_join(buffer->consumer, NULL);
    }
    atomic_fetch_sub(&buffer->tool->closing_buffers, 1);
}

/* Bounded, since the thread that closes one may be waiting for us, or be lost to a fork. */
static bool wait_for_other_closers(const pitot_tool *tool)
{
    uint64_t deadline_ns = clock_ns() + PATIENCE_SECONDS * NS_PER_SECOND;
    for (unsigned round = 0; atomic_load(&tool->closing_buffers); back_off(&round)) {
        if (clock_ns() > deadline_ns)
            return false;
    }
    return true;
}

void buffers_close_all(pitot_tool *tool)
{
    for (pitot_buffer *buffer; (buffer = unlist(tool, NULL));)
        close_and_join(buffer);
    (void)wait_for_other_closers(tool);
}

bool buffer_close(pitot_buffer *buffer)
{
    if (!unlist(buffer->tool, buffer))
        return wait_for_other_closers(buffer->tool);
    close_and_join(buffer);
    return true;
}
