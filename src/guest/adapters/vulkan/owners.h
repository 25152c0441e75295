/* Finds the instance or the device that owns a dispatchable handle. */
#ifndef ADAPTERS_VULKAN_OWNERS_H
#define ADAPTERS_VULKAN_OWNERS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/compiler.h"

/* Instances or devices, by the loader's key at the start of each of their dispatchable handles. A look-up takes no
 * lock, and an entry is reused but never freed. */
struct owner_entry {
    _Atomic(const void *) key;
    void *owner;
    struct owner_entry *next;
};

typedef _Atomic(struct owner_entry *) owner_list;

bool owner_add(owner_list *list, const void *handle, void *owner);
void owner_remove(owner_list *list, const void *handle);

/* The handle must be live. */
static inline void *owner_find(owner_list *list, const void *handle)
{
    const struct owner_entry *entry = atomic_load_explicit(list, memory_order_acquire);
    while (UNLIKELY(atomic_load_explicit(&entry->key, memory_order_acquire) != *(const void *const *)handle))
        entry = entry->next;
    return entry->owner;
}

#endif
