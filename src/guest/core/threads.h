/* What libpitot keeps for each thread, and the section in which a thread runs tools' callbacks. */
#ifndef CORE_THREADS_H
#define CORE_THREADS_H

#include <string.h>

#include "core/state.h"

enum {
    SECTION_DEPTH_MASK = 0xFFFF,
    SECTION_EXIT_STEP = SECTION_DEPTH_MASK + 1,
};

enum {
    MAX_EXTERNAL_IDS = 128
};

enum {
    RECENT_NAMES = 64
};

struct open_range {
    const struct symbol *name;
    context_set listeners;
    uint64_t id;
    uint64_t call_id;
    uint64_t start_ticks;
    uint32_t thread_id;
    uint32_t fork_count;
    uint32_t depth;
};

typedef ARRAY(struct open_range) range_stack;

struct range_stacks {
    ARRAY(range_stack) stacks; /* by their STACK_ number */
    uint32_t shared_depth;     /* of those before the first domain */
    bool was_kept_at_exit;
};

struct thread {
    struct slot slot;
    /* How deep it is in sections, below a count of those it has left. Only this thread writes it. */
    _Atomic uint64_t section;
    uint32_t id;
    uint32_t external_count; /* of all tools */
    int *errno_address;
    uint64_t next_record_id;
    uint64_t record_id_limit;
    uint64_t last_queued_ticks;
    uint64_t ranged_call_id;  /* the call in which a range last began or ended */
    const pitot_record *call; /* the innermost in progress, or NULL. Its start is 0 if nobody wanted that */
    const struct symbol *recent_names[RECENT_NAMES]; /* by the address that they were given at */
    uint64_t external_tops[PITOT_MAX_TOOLS];
    struct {
        unsigned tool;
        uint64_t covered; /* the top before this push */
    } external_pushes[MAX_EXTERNAL_IDS];
};

extern FAST_THREAD_LOCAL struct thread *own_thread;

/* Not in the slot, where a program's LeakSanitizer would not look, and so would report it as leaked. */
extern FAST_THREAD_LOCAL struct range_stacks own_ranges;

/* By tool; NULL if there are none. */
static inline const uint64_t *thread_external_ids(const struct thread *thread)
{
    return UNLIKELY(thread->external_count) ? thread->external_tops : NULL;
}

static inline uint64_t thread_call_id(const struct thread *thread)
{
    return thread->call ? thread->call->id : 0;
}

/* As core_intern(), but it takes the lock itself, and seldom needs to. */
static ALWAYS_INLINE const struct symbol *thread_intern(struct thread *thread, const char *text)
{
    uint64_t place = (uintptr_t)text * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    const struct symbol **recent = &thread->recent_names[place % RECENT_NAMES];
    if (LIKELY(*recent && strcmp((*recent)->text, text) == 0))
        return *recent;
    pthread_mutex_lock(&core.lock);
    *recent = core_intern(text);
    pthread_mutex_unlock(&core.lock);
    return *recent;
}

void threads_initialize(void);
void threads_after_fork_in_child(void);
bool thread_is_in_section(void);

/* A full fence on every thread, so that the hot side of a protocol needs only a compiler's fence. */
void threads_fence(void);

/* One more than the highest index of a thread's slot. */
uint32_t threads_count(void);

/* Waits until every other thread has left the section that it is in. Whoever enters one later sees what was stored
 * before this call. False if that took too long. */
bool threads_wait_for_sections(void);

struct thread *thread_claim(void);
uint64_t thread_new_id_slowly(struct thread *thread, bool is_nested);

/* NULL only if there is no memory. */
static inline struct thread *thread_get(void)
{
    return LIKELY(own_thread) ? own_thread : thread_claim();
}

/* Callbacks run only inside a section, which also hides what they do to errno. */
struct section {
    struct thread *thread;
    uint64_t before;
    int saved_errno;
};

static inline struct section section_enter(struct thread *thread)
{
    struct section section = {thread, atomic_load_explicit(&thread->section, memory_order_relaxed),
                              *thread->errno_address};
    atomic_store_explicit(&thread->section, section.before + 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return section;
}

static inline bool section_is_nested(const struct section *section)
{
    return (section->before & SECTION_DEPTH_MASK) != 0;
}

static inline void section_leave_by(const struct section *section, uint64_t step)
{
    *section->thread->errno_address = section->saved_errno;
    atomic_store_explicit(&section->thread->section, section->before + step, memory_order_release);
}

static inline void section_leave_outermost(const struct section *section)
{
    section_leave_by(section, SECTION_EXIT_STEP);
}

static inline void section_leave(const struct section *section)
{
    section_leave_by(section, section_is_nested(section) ? 0 : SECTION_EXIT_STEP);
}

/* Those of `listeners` whose callbacks may run in this section. */
static inline context_set section_admit(const struct section *section, context_set listeners)
{
    if (UNLIKELY(section_is_nested(section)))
        listeners &= atomic_load_explicit(&core.reentrant, memory_order_relaxed);
    return listeners;
}

/* Those of `listeners` that get what begins in this section. */
static inline context_set section_listeners(const struct section *section, context_set listeners)
{
    return section_admit(section, listeners) & atomic_load_explicit(&core.beginning, memory_order_acquire);
}

static inline uint64_t section_new_id(const struct section *section)
{
    struct thread *thread = section->thread;
    if (UNLIKELY(section_is_nested(section) || thread->next_record_id == thread->record_id_limit))
        return thread_new_id_slowly(thread, section_is_nested(section));
    return thread->next_record_id++;
}

#endif
