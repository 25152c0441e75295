/* What is remembered of HIP's objects. */
#include "adapters/hip/objects.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/lock.h"
#include "base/map.h"

static struct lock lock; /* a leaf */
static struct map objects[OBJECT_KIND_COUNT];

__attribute__((constructor)) static void prepare_for_forks(void)
{
    lock_hold_across_forks(&lock);
}

struct object object_add(enum object_kind kind, uint64_t handle, struct object object)
{
    struct object *spare = malloc(sizeof *spare);
    lock_take(&lock);
    struct object *kept = map_get(&objects[kind], handle);
    if (!kept && spare && map_put(&objects[kind], handle, spare)) {
        kept = spare;
        spare = NULL;
        *kept = object;
    }
    object = kept ? *kept : (struct object){0};
    lock_drop(&lock);
    free(spare);
    return object;
}

struct object object_find(enum object_kind kind, uint64_t handle)
{
    lock_take(&lock);
    const struct object *kept = map_get(&objects[kind], handle);
    struct object object = kept ? *kept : (struct object){0};
    lock_drop(&lock);
    return object;
}

struct object object_take(enum object_kind kind, uint64_t handle)
{
    lock_take(&lock);
    struct object *kept = map_remove(&objects[kind], handle);
    lock_drop(&lock);
    struct object object = kept ? *kept : (struct object){0};
    free(kept);
    return object;
}

void objects_drop(enum object_kind kind, int device)
{
    ARRAY(uint64_t) handles = {0};
    lock_take(&lock);
    MAP_EACH (entry, &objects[kind]) {
        if (((const struct object *)entry->value)->device == device && !array_push(&handles, entry->key))
            break;
    }
    lock_drop(&lock);
    ARRAY_EACH (handle, &handles)
        object_take(kind, *handle);
    array_free(&handles);
}
