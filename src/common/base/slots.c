/* State for each thread. */
#include "base/slots.h"

#include <errno.h>
#include <sys/mman.h>

static void release(void *value)
{
    struct slot *slot = value;
    slot->owner->on_thread_exit(slot);
    atomic_store_explicit(&slot->taken, false, memory_order_release);
    atomic_store(&slot->owner->search_start, slot);
    atomic_fetch_add(&slot->owner->free_count, 1);
}

void slots_initialize(struct slots *slots, size_t slot_size, void (*on_thread_exit)(struct slot *slot))
{
    slots->slot_size = slot_size;
    slots->on_thread_exit = on_thread_exit;
    slots->has_key = pthread_key_create(&slots->key, release) == 0;
}

/* The first free one from `slot` on, or NULL. */
static struct slot *take_from(struct slot *slot)
{
    while (slot && (atomic_load_explicit(&slot->taken, memory_order_relaxed) || atomic_exchange(&slot->taken, true)))
        slot = slot->next;
    return slot;
}

static struct slot *reuse(struct slots *slots)
{
    if (atomic_load(&slots->free_count) <= 0)
        return NULL;
    struct slot *slot = take_from(atomic_load(&slots->search_start));
    if (!slot)
        slot = take_from(atomic_load(&slots->first));
    if (slot) {
        atomic_store(&slots->search_start, slot);
        atomic_fetch_sub(&slots->free_count, 1);
    }
    return slot;
}

static struct slot *add(struct slots *slots)
{
    struct slot *slot = mmap(NULL, slots->slot_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slot == MAP_FAILED)
        return NULL;
    slot->owner = slots;
    atomic_init(&slot->taken, true);
    struct slot *first = atomic_load(&slots->first);
    do {
        slot->next = first;
        slot->index = first ? first->index + 1 : 0;
    } while (!atomic_compare_exchange_weak(&slots->first, &first, slot));
    return slot;
}

struct slot *slots_claim(struct slots *slots)
{
    int saved_errno = errno;
    struct slot *slot = reuse(slots);
    if (!slot)
        slot = add(slots);
    if (slot && slots->has_key)
        (void)pthread_setspecific(slots->key, slot);
    errno = saved_errno;
    return slot;
}

void slots_keep_only(struct slots *slots, const struct slot *survivor)
{
    for (struct slot *slot = atomic_load(&slots->first); slot; slot = slot->next)
        atomic_store(&slot->taken, slot == survivor);
    const struct slot *newest = atomic_load(&slots->first);
    atomic_store(&slots->free_count, (newest ? (long)newest->index + 1 : 0) - (survivor != NULL));
}
