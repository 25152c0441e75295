/* Takes call stacks, and sends each frame and each stack once. */
#include "agent/stacks.h"

#include <execinfo.h>
#include <link.h>
#include <string.h>

#include "agent/own_work.h"
#include "base/cancellation.h"
#include "base/code_place.h"
#include "base/lock.h"
#include "base/map.h"

enum {
    MAX_FRAMES = RECORD_MAX_VALUES,
    HABIT_SLOTS = 4096,
};

/* In place of the id of a frame that is left out of stacks. */
enum {
    FRAME_NOT_SENT,
    FRAME_OF_PITOT,
    FRAME_OF_NO_INTEREST,
    FIRST_FRAME_ID,
};

static struct lock lock;     /* guards those below; a leaf */
static struct map stack_ids; /* of those that have been sent, by the hash of their addresses */
static struct map frame_ids; /* likewise, by their address */
static uint32_t last_stack_id = FIRST_STACK_ID;
static uint32_t next_frame_id = FIRST_FRAME_ID;
static unsigned long long known_unloads; /* of libraries, when `frame_ids` was last emptied */

enum habit {
    HABIT_UNKNOWN,
    HABIT_NO_STACK,
    HABIT_STACK,
};

static _Atomic uint8_t habits[HABIT_SLOTS]; /* of the calls so far, by operation */

static FAST_THREAD_LOCAL uint64_t last_call_id;
static FAST_THREAD_LOCAL struct {
    uint64_t call_id;
    uint32_t operation;
    uint32_t stack; /* or 0 */
} ahead;

static void take_lock(void)
{
    lock_take(&lock);
}

static void drop_lock(void)
{
    lock_drop(&lock);
}

/* The child has a stream of its own, which must be told them all again. */
static void after_fork_in_child(void)
{
    map_free(&stack_ids, NULL);
    map_free(&frame_ids, NULL);
    drop_lock();
}

void stacks_initialize(void)
{
    void *frame;
    backtrace(&frame, 1); /* its first use loads a library, which must not happen under a runtime's locks */
    pthread_atfork(take_lock, drop_lock, after_fork_in_child);
}

static bool is_in(const struct code_place *place, const char *library)
{
    return strncmp(strrchr(place->module, '/') + 1, library, strlen(library)) == 0;
}

/* Returns its id, or what stands for that. */
static COLD uint32_t send_frame(struct sender *sender, const void *address)
{
    struct code_place place;
    if (!code_place_find(&place, address) || is_in(&place, "libc.so"))
        return FRAME_OF_NO_INTEREST;
    if (is_in(&place, "libpitot"))
        return FRAME_OF_PITOT;
    take_lock();
    struct frame_record frame = {.id = next_frame_id++, .offset = place.offset};
    drop_lock();
    return sender_write(sender, RECORD_FRAME, &frame, sizeof frame, place.module) ? (uint32_t)frame.id : FRAME_NOT_SENT;
}

/* Two threads may each send a new one, under two ids, which does no harm. */
static uint32_t frame_id_of(struct sender *sender, const void *address)
{
    take_lock();
    uint32_t id = (uint32_t)(uintptr_t)map_get(&frame_ids, (uintptr_t)address);
    drop_lock();
    if (id == FRAME_NOT_SENT && (id = send_frame(sender, address)) != FRAME_NOT_SENT) {
        take_lock();
        (void)map_put(&frame_ids, (uintptr_t)address, (void *)(uintptr_t)id);
        drop_lock();
    }
    return id;
}

static int read_unloads(struct dl_phdr_info *library, size_t size, void *unloads)
{
    (void)size;
    *(unsigned long long *)unloads = library->dlpi_subs;
    return 1;
}

/* Another library may take the addresses of one that was unloaded. */
static void forget_frames_after_unload(void)
{
    unsigned long long unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    take_lock();
    if (unloads > known_unloads) {
        known_unloads = unloads;
        map_free(&frame_ids, NULL);
    }
    drop_lock();
}

static COLD bool send_stack(struct sender *sender, uint32_t id, void *const *addresses, int count)
{
    struct {
        struct wire_header header;
        struct stack_record stack;
        uint64_t frames[MAX_FRAMES];
    } wire = {.header.kind = RECORD_STACK, .stack.id = id};
    forget_frames_after_unload();
    bool has_met_pitot = false; /* a sanitizer puts a frame before ours */
    for (int i = 0; i < count; i++) {
        uint32_t frame = frame_id_of(sender, addresses[i]);
        if (frame == FRAME_NOT_SENT)
            return false;
        has_met_pitot |= frame == FRAME_OF_PITOT;
        if (has_met_pitot && frame >= FIRST_FRAME_ID)
            wire.frames[wire.header.value_count++] = frame;
    }
    size_t bytes = sizeof wire.header + sizeof wire.stack + wire.header.value_count * sizeof *wire.frames;
    wire.header.words = (uint16_t)wire_words(bytes);
    void *room = sender_reserve(sender, bytes);
    if (!room)
        return false;
    memcpy(room, &wire, bytes);
    ring_commit(&sender->writer, bytes);
    return true;
}

/* 0 if it could not be sent. */
static uint32_t capture(struct sender *sender)
{
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    uint64_t hash = hash_bytes(frames, (size_t)count * sizeof(void *));
    take_lock();
    uint32_t known = (uint32_t)(uintptr_t)map_get(&stack_ids, hash);
    uint32_t id = known ? known : ++last_stack_id;
    drop_lock();
    if (known)
        return known;
    if (!send_stack(sender, id, frames, count))
        return 0;
    take_lock();
    (void)map_put(&stack_ids, hash, (void *)(uintptr_t)id);
    drop_lock();
    return id;
}

/* A command that is begun late, through an origin, is not on the stack of its call. */
static void record_stack(const pitot_record *record)
{
    uint64_t call_id = record->call_id;
    struct sender *sender = call_id && call_id != last_call_id && sender_takes_begins() ? sender_open() : NULL;
    if (!sender)
        return;
    bool is_in_call = record->thread_id == sender->thread_id;
    last_call_id = call_id;
    int cancellation = cancellation_suspend();
    uint32_t id = !is_in_call ? 0 : ahead.call_id == call_id && ahead.stack ? ahead.stack : capture(sender);
    cancellation_restore(cancellation);
    struct wire_call *wire = id ? sender_reserve(sender, sizeof *wire) : NULL;
    if (wire) {
        *wire = (struct wire_call){{sizeof *wire / WIRE_WORD_BYTES, WIRE_CALL_STACK, 0, id}, .id = call_id};
        ring_commit(&sender->writer, sizeof *wire);
    }
    sender_close(sender);
}

/* Only a command shows that its call needs a stack, and by then the call would be charged for it. So it is taken
 * before the call starts, unless the operation is known to do without. */
bool take_stack_ahead(const pitot_record *call, void *user)
{
    (void)user;
    _Atomic uint8_t *habit = &habits[call->name_id % HABIT_SLOTS];
    ahead.call_id = call->id;
    ahead.operation = call->name_id;
    ahead.stack = 0;
    uint8_t known = atomic_load_explicit(habit, memory_order_relaxed);
    struct sender *sender = known != HABIT_NO_STACK && sender_takes_begins() ? sender_open() : NULL;
    if (!sender)
        return true;
    if (known == HABIT_UNKNOWN)
        atomic_compare_exchange_strong(habit, &known, HABIT_NO_STACK);
    int cancellation = cancellation_suspend();
    ahead.stack = capture(sender);
    cancellation_restore(cancellation);
    sender_close(sender);
    own_work_skip(call);
    return true;
}

bool record_stack_at_begin(const pitot_record *record, void *user)
{
    (void)user;
    pitot_role role = record->kind == PITOT_KIND_CALL ? record->call.operation->role : PITOT_ROLE_OTHER;
    if (record->kind == PITOT_KIND_CALL && role != PITOT_ROLE_WAIT && role != PITOT_ROLE_BUILD)
        return false;
    _Atomic uint8_t *habit = &habits[ahead.operation % HABIT_SLOTS];
    if (record->call_id == ahead.call_id && atomic_load_explicit(habit, memory_order_relaxed) != HABIT_STACK)
        atomic_store_explicit(habit, HABIT_STACK, memory_order_relaxed);
    record_stack(record);
    return false;
}

void record_stack_of_failure(const pitot_record *call, void *user)
{
    (void)user;
    if (pitot_result_is_failure(call->call.operation->result_rule, call->call.result))
        record_stack(call);
}
