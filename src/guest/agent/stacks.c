/* Call stacks. */
#include "agent/stacks.h"

#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#include "agent/own_work.h"
#include "base/cancellation.h"
#include "base/code_place.h"
#include "base/lock.h"
#include "base/map.h"

enum {
    MAX_FRAMES = 32,
    TEXT_BYTES = 3072,
    HABIT_SLOTS = 4096,
};

static struct lock lock; /* guards the two below; a leaf */
static struct map ids;   /* of the stacks that have been sent, by their hash */
static uint32_t last_id = FIRST_STACK_ID;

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
    map_free(&ids, NULL);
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

static COLD bool send_stack(struct sender *sender, uint32_t id, void *const *frames, int count)
{
    char text[TEXT_BYTES];
    size_t length = 0;
    bool has_met_pitot = false; /* a sanitizer puts a frame before ours */
    for (int i = 0; i < count; i++) {
        struct code_place place;
        if (!code_place_find(&place, frames[i]))
            continue;
        has_met_pitot |= is_in(&place, "libpitot");
        if (!has_met_pitot || is_in(&place, "libpitot") || is_in(&place, "libc.so"))
            continue;
        int added = snprintf(text + length, sizeof text - length, CODE_PLACE_FORMAT "\n", place.module, place.offset);
        if (added < 0 || (size_t)added >= sizeof text - length)
            break;
        length += (size_t)added;
    }
    text[length] = '\0';
    return sender_write(sender, RECORD_STRING, &(struct string_record){id, 0}, sizeof(struct string_record), text);
}

/* 0 if it could not be sent. */
static uint32_t capture(struct sender *sender)
{
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    uint64_t hash = hash_bytes(frames, (size_t)count * sizeof(void *));
    take_lock();
    uint32_t known = (uint32_t)(uintptr_t)map_get(&ids, hash);
    uint32_t id = known ? known : ++last_id;
    drop_lock();
    if (known)
        return known;
    if (!send_stack(sender, id, frames, count))
        return 0;
    take_lock();
    (void)map_put(&ids, hash, (void *)(uintptr_t)id);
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
