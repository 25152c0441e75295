/* The ring of chunks: its layout, and the writers' side. */
#include "transport/ring.h"

#include "base/futex.h"

enum {
    WAKES_PER_LAP = 4
};

size_t ring_memory_bytes(uint32_t chunk_count, uint32_t chunk_bytes)
{
    return sizeof(struct ring_control) + chunk_count * (sizeof(struct chunk) + chunk_bytes);
}

void ring_attach(struct ring *ring, void *memory, uint32_t chunk_count, uint32_t chunk_bytes)
{
    ring->control = memory;
    ring->chunks = (struct chunk *)(ring->control + 1);
    ring->data = (char *)(ring->chunks + chunk_count);
    ring->chunk_count = chunk_count;
    ring->chunk_bytes = chunk_bytes;
    atomic_init(&ring->stalled_at, 0);
}

void ring_wake_reader(struct ring *ring)
{
    atomic_fetch_add(&ring->control->doorbell, 1);
    futex_wake_all(&ring->control->doorbell);
}

static struct chunk *claim_free_chunk(struct ring *ring)
{
    uint32_t index = atomic_load_explicit(&ring->control->search_start, memory_order_relaxed);
    for (uint32_t tried = 0; tried < ring->chunk_count; tried++, index++) {
        if (index >= ring->chunk_count)
            index = 0;
        struct chunk *chunk = &ring->chunks[index];
        uint64_t stamp = CHUNK_FREE;
        if (atomic_load(&chunk->stamp) == stamp &&
            atomic_compare_exchange_strong(&chunk->stamp, &stamp, CHUNK_CLAIMED)) {
            atomic_store_explicit(&ring->control->search_start, index + 1, memory_order_relaxed);
            return chunk;
        }
    }
    return NULL;
}

/* Returns false if `progress` stayed as it is for the whole time. */
static bool wait_for_progress(struct ring *ring, uint32_t progress, uint64_t patience_ns)
{
    struct ring_control *control = ring->control;
    uint64_t start_ns = clock_ns();
    atomic_fetch_add(&control->writers_waiting, 1);
    ring_wake_reader(ring);
    for (uint64_t waited_ns = 0; waited_ns < patience_ns && atomic_load(&control->progress) == progress;
         waited_ns = clock_ns() - start_ns)
        futex_wait(&control->progress, progress, MIN(patience_ns - waited_ns, (uint64_t)NS_PER_SECOND));
    atomic_fetch_sub(&control->writers_waiting, 1);
    return atomic_load(&control->progress) != progress;
}

static struct chunk *claim_or_wait(struct ring *ring, uint64_t patience_ns)
{
    for (;;) {
        uint32_t progress = atomic_load(&ring->control->progress);
        if (atomic_load_explicit(&ring->stalled_at, memory_order_relaxed) == (uint64_t)progress + 1)
            return NULL;
        struct chunk *chunk = claim_free_chunk(ring);
        if (chunk || !patience_ns)
            return chunk;
        if (!wait_for_progress(ring, progress, patience_ns))
            atomic_store_explicit(&ring->stalled_at, (uint64_t)progress + 1, memory_order_relaxed);
    }
}

static bool move_writer(struct ring *ring, struct ring_writer *writer, uint32_t writer_id, uint64_t patience_ns,
                        bool borrows)
{
    struct chunk *chunk = claim_or_wait(ring, patience_ns);
    if (!chunk)
        return false;

    /* Sealed before the new ticket is drawn: a reader that sees that ticket finds the older chunk complete. */
    ring_seal(writer);
    uint64_t ticket = atomic_fetch_add(&ring->control->next_ticket, 1);
    atomic_store_explicit(&chunk->writer_id, writer_id, memory_order_relaxed);
    atomic_store_explicit(&chunk->is_borrowed, borrows, memory_order_relaxed);
    atomic_store_explicit(&chunk->stamp, ticket << CHUNK_STATE_BITS | CHUNK_WRITING, memory_order_release);
    *writer = (struct ring_writer){
        .data = ring->data + (size_t)(chunk - ring->chunks) * ring->chunk_bytes,
        .capacity = borrows ? 0 : ring->chunk_bytes,
        .chunk = chunk,
    };
    /* The next renewal most likely takes the next chunk, whose header the reader's core wrote last. */
    __builtin_prefetch(chunk + 1, 1);
    if ((ticket + 1) % MAX(ring->chunk_count / WAKES_PER_LAP, 1U) == 0)
        ring_wake_reader(ring);
    return true;
}

bool ring_renew(struct ring *ring, struct ring_writer *writer, uint32_t writer_id, uint64_t patience_ns)
{
    return move_writer(ring, writer, writer_id, patience_ns, false);
}

bool ring_borrow(struct ring *ring, struct ring_writer *writer, uint32_t writer_id, uint64_t patience_ns)
{
    return move_writer(ring, writer, writer_id, patience_ns, true);
}

void ring_seal(struct ring_writer *writer)
{
    bool is_given_back = writer->length > writer->capacity; /* a borrowed chunk, by its commit */
    if (writer->chunk && !is_given_back) {
        uint64_t stamp = atomic_load_explicit(&writer->chunk->stamp, memory_order_relaxed);
        atomic_store_explicit(&writer->chunk->stamp, stamp | CHUNK_FULL, memory_order_release);
    }
    *writer = (struct ring_writer){0};
}

uint32_t ring_count_held(const struct ring *ring)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < ring->chunk_count; i++) {
        uint64_t state = atomic_load(&ring->chunks[i].stamp) & CHUNK_STATE_MASK;
        count += state == CHUNK_CLAIMED || state == CHUNK_WRITING;
    }
    return count;
}
