/* A ring of chunks, in private or shared memory: many writers, one reader.
 *
 * A chunk goes FREE -> CLAIMED -> WRITING -> FULL -> FREE. One thread owns it from CLAIMED until it sets FULL, and only
 * the reader sets FREE. The owner publishes each record by a release store of the length, so the reader may take a
 * partial chunk at any moment, even after the writer was killed. A record never spans chunks. Each chunk in use has a
 * ticket from one counter, and the reader goes by ticket, which keeps each writer's order.
 *
 * A borrowed chunk takes one record, and counts as FULL once it has that. So its writer holds nothing while it rests.
 */
#ifndef TRANSPORT_RING_H
#define TRANSPORT_RING_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

enum chunk_state {
    CHUNK_FREE,
    CHUNK_CLAIMED,
    CHUNK_WRITING,
    CHUNK_FULL,
};

enum {
    CHUNK_STATE_BITS = 2,
    CHUNK_STATE_MASK = (1 << CHUNK_STATE_BITS) - 1,
};

struct chunk {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t stamp; /* the ticket, above the state */
    _Atomic uint32_t length;
    _Atomic uint32_t writer_id;
    _Atomic uint32_t is_borrowed;
};

struct ring_control {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t next_ticket;
    _Atomic uint32_t search_start;                       /* only a hint */
    alignas(CACHE_LINE_BYTES) _Atomic uint32_t doorbell; /* the reader sleeps on it */
    _Atomic uint32_t progress;                           /* rises as chunks come free; writers sleep on it */
    _Atomic uint32_t writers_waiting;
};

/* One side's view. It is private, so that nothing written to shared memory can change the bounds. */
struct ring {
    struct ring_control *control;
    struct chunk *chunks;
    char *data;
    uint32_t chunk_count;
    uint32_t chunk_bytes;
    _Atomic uint64_t stalled_at; /* 1 + the progress at which a writer last gave up waiting */
};

size_t ring_memory_bytes(uint32_t chunk_count, uint32_t chunk_bytes);

/* The memory is aligned to a cache line. All of it before the chunks' data is zero in a new ring. */
void ring_attach(struct ring *ring, void *memory, uint32_t chunk_count, uint32_t chunk_bytes);

void ring_wake_reader(struct ring *ring);

/* One thread's place in a ring. A zeroed one has no chunk and no room. */
struct ring_writer {
    char *data;
    uint32_t length;
    uint32_t capacity;
    struct chunk *chunk;
};

static inline bool ring_has_room(const struct ring_writer *writer, size_t bytes)
{
    return writer->length + bytes <= writer->capacity;
}

static inline void *ring_cursor(const struct ring_writer *writer)
{
    return writer->data + writer->length;
}

static inline void ring_commit(struct ring_writer *writer, size_t bytes)
{
    writer->length += (uint32_t)bytes;
    /* Release order: the reader may copy up to `length` at any moment, even after we are killed. */
    atomic_store_explicit(&writer->chunk->length, writer->length, memory_order_release);
}

/* Moves the writer to an empty chunk. It waits while the reader makes progress, and gives up after `patience_ns`
 * without any; from then on it fails at once until the reader moves again. With no patience it only tries. After a
 * failure the writer still has its old chunk. It may change errno, and is safe in a signal handler. */
bool ring_renew(struct ring *ring, struct ring_writer *writer, uint32_t writer_id, uint64_t patience_ns);

/* The same, but the writer may commit only once. It never has room, though that one record may fill the chunk. */
bool ring_borrow(struct ring *ring, struct ring_writer *writer, uint32_t writer_id, uint64_t patience_ns);

/* Hands the writer's chunk, if it has one, to the reader. */
void ring_seal(struct ring_writer *writer);

/* How many chunks writers hold. */
uint32_t ring_count_held(const struct ring *ring);

struct ready_chunk {
    uint64_t ticket;
    uint32_t index;
};

struct ring_reader {
    struct ring *ring;
    uint32_t *taken_bytes; /* by chunk */
    struct ready_chunk *ready;
    uint32_t doorbell_seen;
    uint64_t damaged_chunks; /* with a length that no writer could have stored */
};

/* Receives whole records of one writer. The bytes are the ring's own, and valid during the call. */
typedef void (*ring_sink)(uint32_t writer_id, const void *bytes, size_t size, void *user);

/* False if there is no memory. */
bool ring_reader_open(struct ring_reader *reader, struct ring *ring);
void ring_reader_close(struct ring_reader *reader);

/* Delivers everything that was committed before the call, and frees the full chunks. Returns how many it read. */
size_t ring_drain(struct ring_reader *reader, ring_sink sink, void *user);

/* Sleeps until the doorbell has rung since the latest drain began, or for the timeout. */
void ring_wait(struct ring_reader *reader, uint64_t timeout_ns);

#endif
