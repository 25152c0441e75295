/* Finds the instance or the device that owns a dispatchable handle. */
#include "adapters/vulkan/owners.h"

#include <stdlib.h>

bool owner_add(owner_list *list, const void *handle, void *owner)
{
    struct owner_entry *entry = atomic_load(list);
    for (const void *unused = NULL; entry && !atomic_compare_exchange_strong(&entry->key, &unused, entry);
         unused = NULL)
        entry = entry->next;
    if (!entry) {
        entry = malloc(sizeof *entry);
        if (!entry)
            return false;
        *entry = (struct owner_entry){.key = entry, .next = atomic_load(list)};
        while (!atomic_compare_exchange_weak(list, &entry->next, entry))
            continue;
    }
    entry->owner = owner;
    atomic_store(&entry->key, *(const void *const *)handle);
    return true;
}

void owner_remove(owner_list *list, const void *handle)
{
    for (struct owner_entry *entry = atomic_load(list); entry; entry = entry->next) {
        if (atomic_load(&entry->key) == *(const void *const *)handle)
            atomic_store(&entry->key, NULL);
    }
}
