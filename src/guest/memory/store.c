/* The keyed store. */
#include <pitot/memory.h>

#include <inttypes.h>
#include <stdlib.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/map.h"
#include "base/options.h"
#include "memory/handles.h"

enum {
    GRANULE_BYTES = 64,
    DEFAULT_CONTIGUOUS_LIMIT = 2 << 20,
};

struct entry {
    int64_t key;
    void *block;
    size_t bytes;
    uint64_t references;
};

struct pitot_store {
    struct handle_header header;
    pitot_store_options options;
    struct lock lock; /* guards the maps and their entries; a leaf */
    struct map by_key;
    struct map by_address;
};

static struct handles stores = HANDLES_OF(struct pitot_store);

pitot_status pitot_store_create(const pitot_store_options *options, pitot_store **store)
{
    if (!store)
        return NULL_ARGUMENT();
    *store = NULL;
    pitot_store_options own;
    pitot_status status = options_copy(&own, sizeof own, options, __func__);
    if (status != PITOT_OK)
        return status;
    if (!own.allocate || !own.release)
        return FAILURE(PITOT_ERROR_ARGUMENT, "a store's backend needs both allocate and release");
    if (!own.contiguous_limit)
        own.contiguous_limit = DEFAULT_CONTIGUOUS_LIMIT;
    *store = handles_take(&stores);
    if (!*store)
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a store");
    (*store)->options = own;
    return PITOT_OK;
}

static pitot_status give_back(const pitot_store_options *backend, void *block, size_t bytes)
{
    if (backend->release(block, bytes, backend->user))
        return PITOT_OK;
    log_message(PITOT_LOG_WARNING, "a store's backend failed to free the %zu bytes at %p", bytes, block);
    return FAILURE(PITOT_ERROR_EXTERNAL, "a store's backend failed to free the %zu bytes at %p", bytes, block);
}

/* Needs the lock. */
static pitot_status share(struct entry *entry, size_t bytes, void **block)
{
    if (bytes > entry->bytes)
        return FAILURE(PITOT_ERROR_SIZE, "the key %" PRId64 " is live with %zu bytes, and cannot grow to %zu",
                       entry->key, entry->bytes, bytes);
    entry->references++;
    *block = entry->block;
    return PITOT_OK;
}

/* Needs the lock. */
static pitot_status add_entry(pitot_store *store, struct entry wanted, void **block)
{
    struct entry *entry = malloc(sizeof *entry);
    if (entry && map_put(&store->by_key, (uint64_t)wanted.key, entry) &&
        map_put(&store->by_address, (uintptr_t)wanted.block, entry)) {
        *entry = wanted;
        *block = wanted.block;
        return PITOT_OK;
    }
    map_remove(&store->by_key, (uint64_t)wanted.key);
    free(entry);
    return FAILURE(PITOT_ERROR_MEMORY, "no memory for a store's books");
}

static NOINLINE pitot_status acquire_new(pitot_store *store, int64_t key, size_t bytes, void **block)
{
    const pitot_store_options *backend = &store->options;
    if (bytes > backend->contiguous_limit)
        log_message(PITOT_LOG_WARNING, "the key %" PRId64 " asks for %zu bytes, above the backend's contiguous %zu",
                    key, bytes, backend->contiguous_limit);
    void *made = backend->allocate(bytes, backend->user);

    pitot_status status;
    lock_take(&store->lock);
    struct entry *rival = map_get(&store->by_key, (uint64_t)key);
    bool is_taken = map_get(&store->by_address, (uintptr_t)made) != NULL;
    if (rival)
        status = share(rival, bytes, block);
    else if (!made)
        status = FAILURE(PITOT_ERROR_MEMORY, "a store's backend could not supply %zu bytes", bytes);
    else if (is_taken)
        status = FAILURE(PITOT_ERROR_EXTERNAL, "a store's backend gave %p, which is still live", made);
    else
        status = add_entry(store, (struct entry){key, made, bytes, 1}, block);
    lock_drop(&store->lock);

    if (made && !is_taken && *block != made)
        (void)give_back(backend, made, bytes);
    return status;
}

pitot_status pitot_store_acquire(pitot_store *store, int64_t key, size_t size, void **block)
{
    if (!block)
        return NULL_ARGUMENT();
    *block = NULL;
    if (!handles_is_live(&stores, store))
        return handles_refuse(store, "store", __func__);
    size_t bytes = (size + GRANULE_BYTES - 1) & ~(size_t)(GRANULE_BYTES - 1);
    if (!bytes) /* an overflow rounds to 0 too */
        return FAILURE(PITOT_ERROR_SIZE, "a store cannot hand out a block of %zu bytes", size);

    lock_take(&store->lock);
    struct entry *entry = map_get(&store->by_key, (uint64_t)key);
    pitot_status status = entry ? share(entry, bytes, block) : PITOT_OK;
    lock_drop(&store->lock);
    if (!entry)
        status = acquire_new(store, key, bytes, block);
    if (log_wants(PITOT_LOG_DEBUG) && status == PITOT_OK)
        log_message(PITOT_LOG_DEBUG, "store: acquired key %" PRId64 ", %zu bytes at %p", key, bytes, *block);
    return status;
}

pitot_status pitot_store_release(pitot_store *store, void *block)
{
    if (!handles_is_live(&stores, store))
        return handles_refuse(store, "store", __func__);
    lock_take(&store->lock);
    struct entry *entry = map_get(&store->by_address, (uintptr_t)block);
    int64_t key = entry ? entry->key : 0;
    bool was_last = entry && --entry->references == 0;
    if (was_last) {
        map_remove(&store->by_key, (uint64_t)key);
        map_remove(&store->by_address, (uintptr_t)block);
    }
    lock_drop(&store->lock);
    if (!entry)
        return FAILURE(PITOT_ERROR_HANDLE, "pitot_store_release: %p is no live block of this store", block);

    if (log_wants(PITOT_LOG_DEBUG))
        log_message(PITOT_LOG_DEBUG, "store: released key %" PRId64 " at %p", key, block);
    if (!was_last)
        return PITOT_OK;
    size_t bytes = entry->bytes;
    free(entry);
    return give_back(&store->options, block, bytes);
}

pitot_status pitot_store_destroy(pitot_store *store)
{
    if (!handles_is_live(&stores, store))
        return handles_refuse(store, "store", __func__);
    /* Retired first, so a backend that uses the store finds it gone and not half taken apart. */
    pitot_store_options backend = store->options;
    struct map entries = store->by_key;
    map_free(&store->by_address, NULL);
    handles_retire(&stores, store);

    pitot_status status = PITOT_OK;
    MAP_EACH (slot, &entries) {
        const struct entry *entry = slot->value;
        if (give_back(&backend, entry->block, entry->bytes) != PITOT_OK)
            status = PITOT_ERROR_EXTERNAL;
    }
    map_free(&entries, free);
    return status;
}
