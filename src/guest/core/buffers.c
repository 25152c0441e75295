/* A tool's buffers: how they are made and destroyed. */
#include "core/buffers.h"

#include <string.h>
#include <sys/mman.h>

#include "base/options.h"
#include "base/own_threads.h"
#include "core/threads.h"
#include "core/tools.h"
#include "memory/allocator.h"

enum {
    MIN_BYTES = 4 << 10,
    DEFAULT_BYTES = 1 << 20,
    MAX_BYTES = 1 << 30,
    WANTED_CHUNKS = 64,
    WRITERS_BYTES = MAX_BUFFER_WRITERS * sizeof(struct buffer_writer),
};

static void free_buffer(pitot_buffer *buffer)
{
    const pitot_allocator *allocator = &buffer->options.allocator;
    const struct ring *ring = &buffer->ring;
    ring_reader_close(&buffer->reader);
    if (ring->control)
        allocator->release(ring->control, ring_memory_bytes(ring->chunk_count, ring->chunk_bytes), allocator->user);
    if (buffer->writers)
        munmap(buffer->writers, WRITERS_BYTES);
    handles_retire(&buffer_handles, buffer);
}

static pitot_status make_room(pitot_buffer *buffer)
{
    pitot_buffer_options *options = &buffer->options;
    size_t bytes = options->bytes ? options->bytes : DEFAULT_BYTES;
    if (bytes < MIN_BYTES || bytes > MAX_BYTES)
        return FAILURE(PITOT_ERROR_SIZE, "a buffer has from %d to %d bytes, not %zu", MIN_BYTES, MAX_BYTES, bytes);
    if (!options->on_batch)
        return FAILURE(PITOT_ERROR_ARGUMENT, "a buffer needs an on_batch callback");
    uint32_t chunk_bytes = MIN_BUFFER_CHUNK_BYTES;
    while (chunk_bytes < MAX_BUFFER_CHUNK_BYTES && bytes / chunk_bytes > WANTED_CHUNKS)
        chunk_bytes *= 2;
    uint32_t chunk_count = (uint32_t)(bytes / chunk_bytes);

    void *memory = NULL;
    pitot_status status = allocator_prepare(&options->allocator, "pitot_buffer_create");
    if (status == PITOT_OK)
        status = allocator_allocate(&options->allocator, ring_memory_bytes(chunk_count, chunk_bytes), CACHE_LINE_BYTES,
                                    &memory);
    if (status != PITOT_OK)
        return status;
    ring_attach(&buffer->ring, memset(memory, 0, ring_memory_bytes(chunk_count, 0)), chunk_count, chunk_bytes);
    void *writers =
        mmap(NULL, WRITERS_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    buffer->writers = writers == MAP_FAILED ? NULL : writers;
    if (!buffer->writers || !ring_reader_open(&buffer->reader, &buffer->ring))
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a buffer");
    return PITOT_OK;
}

/* Needs the core lock. */
static pitot_status start_consumer(pitot_buffer *buffer)
{
    pitot_tool *tool = buffer->tool;
    if (tool->has_ended)
        return FAILURE(PITOT_ERROR_STATE, "the tool has failed or been finalised");
    if (!tool_end_at_exit(tool) || !array_reserve(&tool->buffers, tool->buffers.count + 1))
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a buffer");
    int error = own_thread_start(&buffer->consumer, buffer_consume, buffer);
    if (error)
        return FAILURE(PITOT_ERROR_EXTERNAL, "cannot start a buffer's thread: %s", strerrordesc_np(error));
    tool->buffers.items[tool->buffers.count++] = buffer;
    return PITOT_OK;
}

pitot_status pitot_buffer_create(pitot_tool *tool, const pitot_buffer_options *options, pitot_buffer **created)
{
    if (!tool || !created)
        return NULL_ARGUMENT();
    *created = NULL;
    pitot_buffer *buffer = handles_take(&buffer_handles);
    if (!buffer)
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a buffer");
    buffer->tool = tool;
    buffer->fork_count = core.fork_count;
    pitot_status status = options_copy(&buffer->options, sizeof buffer->options, options, __func__);
    if (status == PITOT_OK)
        status = make_room(buffer);
    if (status == PITOT_OK) {
        pthread_mutex_lock(&core.lock);
        status = start_consumer(buffer);
        pthread_mutex_unlock(&core.lock);
    }
    if (status == PITOT_OK)
        *created = buffer;
    else
        free_buffer(buffer);
    return status;
}

bool buffer_belongs_to(const pitot_buffer *buffer, const pitot_tool *tool)
{
    return handles_is_live(&buffer_handles, buffer) && buffer->tool == tool;
}

pitot_status pitot_buffer_count_lost(const pitot_buffer *buffer, uint64_t *count)
{
    if (!handles_is_live(&buffer_handles, buffer))
        return handles_refuse(buffer, "buffer", __func__);
    if (!count)
        return NULL_ARGUMENT();
    *count = atomic_load(&buffer->lost);
    return PITOT_OK;
}

/* For good. */
static void stop_its_contexts(const pitot_buffer *buffer)
{
    pthread_mutex_lock(&core.lock);
    for (pitot_context *context = core.contexts; context < core.contexts + core.context_count; context++) {
        if (context->has_buffer && context->user == buffer) {
            context->has_lost_buffer = true;
            core_set_started(core.started & ~context_bit(context));
        }
    }
    pthread_mutex_unlock(&core.lock);
}

pitot_status pitot_buffer_destroy(pitot_buffer *buffer)
{
    if (!handles_is_live(&buffer_handles, buffer))
        return handles_refuse(buffer, "buffer", __func__);
    if (is_in_callback())
        return FAILURE(PITOT_ERROR_STATE, "a buffer cannot be destroyed from a callback");
    stop_its_contexts(buffer);
    if (!threads_wait_for_sections())
        return FAILURE(PITOT_ERROR_TIMEOUT, "a callback has run for over %d seconds", PATIENCE_SECONDS);
    if (!buffer_close(buffer))
        return FAILURE(PITOT_ERROR_TIMEOUT, "a last batch has run for over %d seconds", PATIENCE_SECONDS);
    free_buffer(buffer);
    return PITOT_OK;
}
