/* Allocations, and the sizes and directions of transfers. */
#include "adapters/opencl/memory.h"

#include <search.h>
#include <stdlib.h>

#include "base/map.h"

struct memory_object {
    uint64_t references; /* the program's, and one for each view */
    uint64_t bytes;
    cl_mem parent; /* of a view: a sub-buffer, or an image over a buffer */
    pitot_span span;
};

struct address_range {
    uintptr_t start;
    size_t bytes;
    bool is_on_device;
    pitot_span span;
};

struct mapping {
    struct mapping *earlier; /* at the same address */
    uint64_t bytes;
};

static struct map memory_objects; /* by handle */
static void *address_ranges;      /* a tsearch() tree */
static struct map mappings;       /* the latest, by address */

static pitot_span begin_allocation(const void *address, uint64_t bytes)
{
    pitot_allocation_info info = {sizeof info, opencl_runtime, (uintptr_t)address, bytes};
    pitot_span span;
    (void)pitot_allocation_begin(&info, &span);
    return span;
}

static void warn_of_no_memory(void)
{
    (void)pitot_runtime_warn(opencl_runtime, "no memory to follow an allocation, so its release is not shown");
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left_item, const void *right_item)
{
    const struct address_range *left = left_item;
    const struct address_range *right = right_item;
    if (left->start < right->start)
        return right->start - left->start < left->bytes ? 0 : -1;
    return left->start - right->start < right->bytes ? 0 : 1;
}

/* Needs the lock. */
static struct address_range *range_around(const void *pointer)
{
    struct address_range key = {.start = (uintptr_t)pointer, .bytes = 1};
    struct address_range **node = tfind(&key, &address_ranges, compare_ranges);
    return node ? *node : NULL;
}

/* Such memory was counted when it was allocated. */
static bool lies_in_shared_memory(cl_mem handle)
{
    void *host = NULL;
    NEXT(clGetMemObjectInfo)(handle, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    opencl_lock();
    bool is_shared = range_around(host) != NULL;
    opencl_unlock();
    return is_shared;
}

void memory_object_add(cl_mem handle)
{
    if (!handle)
        return;
    size_t bytes = 0;
    cl_mem parent = NULL;
    NEXT(clGetMemObjectInfo)(handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    NEXT(clGetMemObjectInfo)(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    memory_object_retain(parent);
    bool is_view = parent || lies_in_shared_memory(handle);
    struct memory_object *object = malloc(sizeof *object);
    if (object)
        *object = (struct memory_object){1, bytes, parent, is_view ? 0 : begin_allocation(handle, bytes)};

    opencl_lock();
    bool is_kept = object && map_put(&memory_objects, (uintptr_t)handle, object);
    opencl_unlock();
    if (!is_kept) {
        free(object);
        warn_of_no_memory();
    }
}

void memory_object_retain(cl_mem handle)
{
    opencl_lock();
    struct memory_object *object = map_get(&memory_objects, (uintptr_t)handle);
    if (object)
        object->references++;
    opencl_unlock();
}

void memory_object_release(cl_mem handle)
{
    while (handle) {
        opencl_lock();
        struct memory_object *object = map_get(&memory_objects, (uintptr_t)handle);
        bool was_last = object && --object->references == 0;
        if (was_last)
            map_remove(&memory_objects, (uintptr_t)handle);
        opencl_unlock();
        if (!was_last)
            return;
        (void)pitot_span_end(object->span, PITOT_STATE_DONE, NULL);
        handle = object->parent;
        free(object);
    }
}

uint64_t memory_objects_bytes(cl_uint count, const cl_mem *handles)
{
    uint64_t bytes = 0;
    opencl_lock();
    for (cl_uint i = 0; handles && i < count; i++) {
        const struct memory_object *object = map_get(&memory_objects, (uintptr_t)handles[i]);
        bytes += object ? object->bytes : 0;
    }
    opencl_unlock();
    return bytes;
}

void pointer_add(const void *pointer, size_t bytes, bool is_on_device)
{
    if (!pointer)
        return;
    struct address_range *range = malloc(sizeof *range);
    if (!range) {
        warn_of_no_memory();
        return;
    }
    *range = (struct address_range){(uintptr_t)pointer, MAX(bytes, 1U), is_on_device, begin_allocation(pointer, bytes)};

    opencl_lock();
    struct address_range **node;
    /* An older range in the way went with its context, with no call to free it. */
    while ((node = tsearch(range, &address_ranges, compare_ranges)) && *node != range) {
        struct address_range *stale = *node;
        tdelete(stale, &address_ranges, compare_ranges);
        opencl_unlock();
        (void)pitot_span_end(stale->span, PITOT_STATE_DONE, NULL);
        free(stale);
        opencl_lock();
    }
    opencl_unlock();
    if (!node) {
        free(range);
        warn_of_no_memory();
    }
}

void pointers_remove(cl_uint count, void *const *pointers)
{
    for (cl_uint i = 0; pointers && i < count; i++) {
        opencl_lock();
        struct address_range *range = range_around(pointers[i]);
        bool is_found = range && range->start == (uintptr_t)pointers[i];
        if (is_found)
            tdelete(range, &address_ranges, compare_ranges);
        opencl_unlock();
        if (is_found) {
            (void)pitot_span_end(range->span, PITOT_STATE_DONE, NULL);
            free(range);
        }
    }
}

/* With no size given, the whole allocation is meant. */
uint64_t pointers_bytes(cl_uint count, const void *const *pointers, const size_t *sizes)
{
    uint64_t bytes = 0;
    opencl_lock();
    for (cl_uint i = 0; pointers && i < count; i++) {
        const struct address_range *range = range_around(pointers[i]);
        if (sizes && sizes[i])
            bytes += sizes[i];
        else if (range)
            bytes += range->bytes;
    }
    opencl_unlock();
    return bytes;
}

pitot_direction pointer_direction(const void *destination, const void *source)
{
    opencl_lock();
    const struct address_range *to = range_around(destination);
    const struct address_range *from = range_around(source);
    bool is_to_device = to && to->is_on_device;
    bool is_from_device = from && from->is_on_device;
    opencl_unlock();
    if (is_to_device == is_from_device)
        return PITOT_COPY_ON_DEVICE;
    return is_to_device ? PITOT_COPY_TO_DEVICE : PITOT_COPY_TO_HOST;
}

void mapping_add(const void *pointer, uint64_t bytes)
{
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return;
    opencl_lock();
    *mapping = (struct mapping){map_get(&mappings, (uintptr_t)pointer), bytes};
    if (!map_put(&mappings, (uintptr_t)pointer, mapping))
        free(mapping);
    opencl_unlock();
}

uint64_t mapping_bytes(const void *pointer)
{
    opencl_lock();
    const struct mapping *mapping = map_get(&mappings, (uintptr_t)pointer);
    uint64_t bytes = mapping ? mapping->bytes : 0;
    opencl_unlock();
    return bytes;
}

void mapping_remove(const void *pointer)
{
    opencl_lock();
    struct mapping *mapping = map_remove(&mappings, (uintptr_t)pointer);
    if (mapping && mapping->earlier)
        (void)map_put(&mappings, (uintptr_t)pointer, mapping->earlier); /* in the room that was just made */
    opencl_unlock();
    free(mapping);
}

uint64_t region_volume(const size_t *region)
{
    return region ? (uint64_t)region[0] * region[1] * region[2] : 0;
}

uint64_t image_bytes(cl_mem image, const size_t *region)
{
    size_t pixel_bytes = 0;
    NEXT(clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes, NULL);
    return pixel_bytes * region_volume(region);
}

pitot_direction migration_direction(cl_mem_migration_flags flags)
{
    return flags & CL_MIGRATE_MEM_OBJECT_HOST ? PITOT_COPY_TO_HOST : PITOT_COPY_TO_DEVICE;
}
