/* The ring of chunks: the reader's side. It trusts nothing in the ring, where a program may have scribbled. */
#include "transport/ring.h"

#include <stdlib.h>

#include "base/futex.h"

enum {
    ANNOUNCEMENTS_PER_LAP = 8
};

bool ring_reader_open(struct ring_reader *reader, struct ring *ring)
{
    *reader = (struct ring_reader){
        .ring = ring,
        .taken_bytes = calloc(ring->chunk_count, sizeof *reader->taken_bytes),
        .ready = calloc(ring->chunk_count, sizeof *reader->ready),
    };
    if (reader->taken_bytes && reader->ready)
        return true;
    ring_reader_close(reader);
    return false;
}

void ring_reader_close(struct ring_reader *reader)
{
    free(reader->taken_bytes);
    free(reader->ready);
    *reader = (struct ring_reader){0};
}

/* Lists the chunks with something to take, by ticket. Tickets drawn after this began are left for the next pass: an
 * older chunk of the same writer may have been passed while it was still free. */
static size_t list_ready_chunks(struct ring_reader *reader)
{
    const struct ring *ring = reader->ring;
    uint64_t limit = atomic_load(&ring->control->next_ticket);
    /* Writers take chunks in turn, so from here the tickets come almost in order and insertion is cheap. */
    uint32_t index = atomic_load_explicit(&ring->control->search_start, memory_order_relaxed);
    size_t count = 0;
    for (uint32_t seen = 0; seen < ring->chunk_count; seen++, index++) {
        if (index >= ring->chunk_count)
            index = 0;
        struct chunk *chunk = &ring->chunks[index];
        uint64_t stamp = atomic_load_explicit(&chunk->stamp, memory_order_acquire);
        uint64_t ticket = stamp >> CHUNK_STATE_BITS;
        if ((stamp & CHUNK_STATE_MASK) < CHUNK_WRITING)
            continue;
        if (ticket >= limit) {
            if (ticket < atomic_load(&ring->control->next_ticket))
                continue;
            ticket = limit; /* no writer drew it */
        }
        bool is_idle = (stamp & CHUNK_STATE_MASK) == CHUNK_WRITING &&
                       atomic_load_explicit(&chunk->length, memory_order_relaxed) == reader->taken_bytes[index];
        if (is_idle)
            continue;
        size_t place = count++;
        for (; place > 0 && reader->ready[place - 1].ticket > ticket; place--)
            reader->ready[place] = reader->ready[place - 1];
        reader->ready[place] = (struct ready_chunk){ticket, index};
    }
    return count;
}

/* Returns whether the chunk came free. */
static bool take_chunk(struct ring_reader *reader, uint32_t index, ring_sink sink, void *user)
{
    const struct ring *ring = reader->ring;
    struct chunk *chunk = &ring->chunks[index];
    /* The state first: the length of a full chunk is final. */
    bool is_full = (atomic_load_explicit(&chunk->stamp, memory_order_acquire) & CHUNK_STATE_MASK) == CHUNK_FULL;
    uint32_t length = atomic_load_explicit(&chunk->length, memory_order_acquire);
    is_full |= length && atomic_load_explicit(&chunk->is_borrowed, memory_order_relaxed);
    uint32_t taken = reader->taken_bytes[index];

    if (length > ring->chunk_bytes || length < taken)
        reader->damaged_chunks += taken <= ring->chunk_bytes;
    else if (length > taken)
        sink(atomic_load_explicit(&chunk->writer_id, memory_order_relaxed),
             ring->data + (size_t)index * ring->chunk_bytes + taken, length - taken, user);

    reader->taken_bytes[index] = is_full ? 0 : length;
    if (is_full) {
        atomic_store_explicit(&chunk->length, 0, memory_order_relaxed);
        atomic_store_explicit(&chunk->stamp, CHUNK_FREE, memory_order_release);
    }
    return is_full;
}

static void announce_progress(struct ring_control *control)
{
    atomic_fetch_add(&control->progress, 1);
    if (atomic_load(&control->writers_waiting))
        futex_wake_all(&control->progress);
}

size_t ring_drain(struct ring_reader *reader, ring_sink sink, void *user)
{
    struct ring *ring = reader->ring;
    reader->doorbell_seen = atomic_load(&ring->control->doorbell);
    size_t count = list_ready_chunks(reader);
    uint32_t freed = 0;
    for (size_t i = 0; i < count; i++) {
        freed += take_chunk(reader, reader->ready[i].index, sink, user);
        if (freed > ring->chunk_count / ANNOUNCEMENTS_PER_LAP) {
            announce_progress(ring->control);
            freed = 0;
        } else if (freed && atomic_load_explicit(&ring->control->writers_waiting, memory_order_relaxed)) {
            atomic_fetch_add(&ring->control->progress, 1); /* wakes nobody, but nobody gives up on a slow sink */
        }
    }
    if (freed)
        announce_progress(ring->control);
    return count;
}

void ring_wait(struct ring_reader *reader, uint64_t timeout_ns)
{
    futex_wait(&reader->ring->control->doorbell, reader->doorbell_seen, timeout_ns);
}
