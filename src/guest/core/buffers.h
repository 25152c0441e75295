/* A tool's buffers: a ring of chunks in private memory, and the thread that drains it. */
#ifndef CORE_BUFFERS_H
#define CORE_BUFFERS_H

#include "core/state.h"
#include "memory/handles.h"
#include "transport/ring.h"

enum {
    MIN_BUFFER_CHUNK_BYTES = 1024,
    MAX_BUFFER_CHUNK_BYTES = 16384,
    MAX_BUFFER_WRITERS = 1 << 16,
};

/* In a chunk each record follows its size. Only as much of the union is there as its kind needs, and then whatever
 * it points to. */
typedef uint64_t buffer_entry_size;
#define RECORD_COMMON_BYTES offsetof(pitot_record, call)

/* The consumer takes the chunk of a writer that is not busy, so idle threads cannot starve a small buffer. */
struct buffer_writer {
    alignas(CACHE_LINE_BYTES) struct ring_writer ring;
    atomic_bool is_busy;
};

struct pitot_buffer {
    struct handle_header header;
    pitot_tool *tool;
    pitot_buffer_options options;
    struct ring ring;
    struct buffer_writer *writers; /* by the index of the thread's slot; pages are touched as threads come */
    atomic_bool is_reclaiming;     /* writers keep out meanwhile */
    atomic_bool is_closed;
    atomic_bool has_drained;
    uint32_t fork_count;
    _Atomic uint32_t consumer_id;
    pthread_t consumer;
    struct ring_reader reader;
    _Atomic uint32_t flushes_asked;
    _Atomic uint32_t flushes_done;
    _Atomic uint64_t lost;
};

extern struct handles buffer_handles;

/* Whether this thread is in any callback of a tool, on_batch included. */
bool is_in_callback(void);

/* An on_end callback whose `user` is the buffer. */
void buffer_take_record(const pitot_record *record, void *user);

/* Needs the core lock. */
bool buffer_belongs_to(const pitot_buffer *buffer, const pitot_tool *tool);

/* The body of a buffer's thread, whose argument is the buffer. */
void *buffer_consume(void *argument);

/* Delivers what is pending, and ends the consumer. False if another thread is doing that, and takes too long. */
bool buffer_close(pitot_buffer *buffer);

/* Delivers what is pending, and ends the consumers. The handles stay valid. */
void buffers_close_all(pitot_tool *tool);

#endif
