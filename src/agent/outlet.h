/* The way out of the traced process: its segment, and each thread's place in it. */
#ifndef AGENT_OUTLET_H
#define AGENT_OUTLET_H

#include "base/slots.h"
#include "transport/segment.h"
#include "transport/wire.h"

enum {
    DEFINED_SLOTS = 256,
    PLAIN_ENTER_SLOTS = 256,
    VERDICT_SLOTS = 256,
    /* Every other record leaves this much of its chunk free, so the calls in progress can always record their exit. */
    EXIT_RESERVE_BYTES = 8 * (sizeof(struct wire_call) + sizeof(uint64_t)),
    MAX_RECORD_BYTES = SEGMENT_CHUNK_BYTES - EXIT_RESERVE_BYTES,
};

enum outlet_state {
    OUTLET_NEW, /* this thread has not written to the current segment */
    OUTLET_READY,
    OUTLET_BUSY, /* so a signal handler must keep out */
};

struct verdict {
    uint32_t name_id;
    uint32_t match; /* MATCH_ bits; 0 in an empty slot */
};

struct outlet {
    struct slot slot;
    struct ring_writer writer;
    _Atomic uint8_t state; /* an outlet_state */
    bool holds_chunks;     /* between its records; if not, it borrows one for each */
    uint32_t thread_id;
    /* The headers of the enters that need no more than a copy: defined, and with no strings. By operation. */
    struct wire_header plain_enters[PLAIN_ENTER_SLOTS];
    /* The definitions that this thread has sent, by id. Each thread sends its own, so they precede their use with no
     * lock, and one that finds no room is simply sent the next time. */
    uint32_t defined[DEFINED_SLOTS];
    /* Of the kernel filters, by id. That a name is defined says nothing, since a range may have it too. */
    struct verdict verdicts[VERDICT_SLOTS];
};

extern FAST_THREAD_LOCAL struct outlet *own_outlet;

void outlet_initialize(const struct recorder_address *recorder);
struct outlet *outlet_open_slowly(void);
void *outlet_reserve_slowly(struct outlet *outlet);
void outlet_count_loss(enum loss_reason reason);

/* Starts writing, if that is as simple as it usually is. */
static inline bool outlet_try_open(struct outlet *outlet)
{
    if (UNLIKELY(!outlet || atomic_load_explicit(&outlet->state, memory_order_relaxed) != OUTLET_READY))
        return false;
    atomic_store_explicit(&outlet->state, OUTLET_BUSY, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

/* Starts writing. NULL if this process is not being recorded, or the record was lost and counted. */
static inline struct outlet *outlet_open(void)
{
    struct outlet *outlet = own_outlet;
    return outlet_try_open(outlet) ? outlet : outlet_open_slowly();
}

static inline void outlet_close(struct outlet *outlet)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&outlet->state, OUTLET_READY, memory_order_relaxed);
}

/* False once the time limit has passed or the recorder is dead. What slips through before a thread asks is harmless:
 * the recorder applies the limit too. */
bool outlet_takes_begins(void);

/* Opens the outlet itself. A pause alone gives a process no stream: it is kept until there is something to record. */
void outlet_write_pause(const struct pause_record *pause);

/* These two need an open outlet. */
void outlet_note_counter_passes(uint32_t count);
void outlet_note_kernel_match(uint32_t match);

/* Room for up to MAX_RECORD_BYTES, to be followed by ring_commit(). NULL if there is none. */
static inline void *outlet_reserve(struct outlet *outlet, size_t bytes)
{
    if (LIKELY(ring_has_room(&outlet->writer, bytes + EXIT_RESERVE_BYTES)))
        return ring_cursor(&outlet->writer);
    return outlet_reserve_slowly(outlet);
}

/* Writes a record that has no values and one text. Text that does not fit is cut. */
bool outlet_write(struct outlet *outlet, enum record_kind kind, const void *fields, size_t field_bytes,
                  const char *text);

/* Finishes and commits a record whose last text ends at `end`. */
void outlet_commit_until(struct outlet *outlet, struct wire_header header, char *end);

#endif
