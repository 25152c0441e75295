/* Kernels. Their attributes go to a tool with a dispatch that it takes, and not when they are given. So they pass its
 * filters, outlast its pauses, and reach the child of a fork. */
#include "core/kernels.h"

/* One block: this, then the attributes, then for each the version that gave it its value. Its texts are interned, so
 * equal values have equal words. */
struct version {
    struct attribute_list list;
    uint32_t number; /* from 1 */
    uint32_t *given_in;
    const struct version *older; /* a dispatch may still be reading it, so it is kept where a leak checker finds it */
    pitot_attribute items[];
};

static struct map kernels; /* by id; guarded by the core lock */

/* Needs the core lock. NULL if there is no memory. */
static const pitot_name *kernel_for(const struct symbol *symbol)
{
    pitot_name *kernel = map_get(&kernels, symbol->id);
    if (kernel)
        return kernel;
    kernel = malloc(sizeof *kernel);
    if (!kernel || !map_put(&kernels, symbol->id, kernel)) {
        free(kernel);
        return NULL;
    }
    *kernel = (pitot_name){.text = symbol->text, .id = symbol->id};
    return kernel;
}

pitot_status pitot_name_intern(const char *text, const pitot_name **name)
{
    if (!text || !name)
        return NULL_ARGUMENT();
    pthread_mutex_lock(&core.lock);
    const struct symbol *symbol = core_intern(text);
    *name = symbol ? kernel_for(symbol) : NULL;
    pthread_mutex_unlock(&core.lock);
    return *name ? PITOT_OK : FAILURE(PITOT_ERROR_MEMORY, "no memory for a name");
}

/* A copy of `older`, which may be NULL, with room for more. NULL if there is no memory. */
static struct version *begin_version(const struct version *older, size_t more)
{
    size_t count = older ? older->list.count : 0;
    struct version *version =
        calloc(1, sizeof *version + (count + more) * (sizeof(pitot_attribute) + sizeof(uint32_t)));
    if (!version)
        return NULL;
    version->list = (struct attribute_list){version->items, count};
    version->number = older ? older->number + 1 : 1;
    version->given_in = (uint32_t *)(version->items + count + more);
    version->older = older;
    for (size_t i = 0; i < count; i++) {
        version->items[i] = older->items[i];
        version->given_in[i] = older->given_in[i];
    }
    return version;
}

/* Needs the core lock. False if there is no memory. */
static bool intern_in_place(const char **text)
{
    const struct symbol *symbol = core_intern(*text);
    *text = symbol ? symbol->text : NULL;
    return symbol;
}

/* The attribute's texts are interned. Returns whether anything changed. */
static bool put_attribute(struct version *version, const pitot_attribute *attribute)
{
    size_t place = 0;
    while (place < version->list.count && version->items[place].name != attribute->name)
        place++;
    pitot_attribute *item = &version->items[place];
    if (place == version->list.count)
        version->list.count++;
    else if (item->type == attribute->type && item->word == attribute->word)
        return false;
    *item = *attribute;
    version->given_in[place] = version->number;
    return true;
}

/* Needs the core lock. False if there is no memory. */
static bool annotate(pitot_name *kernel, struct attribute_list attributes)
{
    if (!kernel->told_versions)
        kernel->told_versions = calloc(PITOT_MAX_CONTEXTS, sizeof *kernel->told_versions);
    struct version *version = begin_version((const struct version *)kernel->attributes, attributes.count);
    bool has_memory = version && kernel->told_versions;
    bool has_changed = false;
    for (size_t i = 0; has_memory && i < attributes.count; i++) {
        pitot_attribute attribute = attributes.items[i];
        bool has_text = attribute.type == PITOT_TYPE_STRING && attribute.text;
        has_memory = intern_in_place(&attribute.name) && (!has_text || intern_in_place(&attribute.text));
        has_changed |= has_memory && put_attribute(version, &attribute);
    }
    if (has_memory && has_changed)
        atomic_store_explicit(&kernel->attributes, &version->list, memory_order_release);
    else
        free(version);
    return has_memory;
}

pitot_status pitot_kernel_annotate(const pitot_name *kernel, const pitot_attribute *attributes, size_t count)
{
    if (!kernel)
        return NULL_ARGUMENT();
    const struct attribute_list list = {attributes, count};
    pitot_status status = attributes_check(list, __func__);
    if (status != PITOT_OK)
        return status;
    pthread_mutex_lock(&core.lock);
    bool has_memory = annotate((pitot_name *)kernel, list);
    pthread_mutex_unlock(&core.lock);
    return has_memory ? PITOT_OK : FAILURE(PITOT_ERROR_MEMORY, "no memory for a kernel's attributes");
}

/* Returns what the context had been told before. Of several threads, only one gets less than `number`. */
static uint32_t raise_to(_Atomic uint32_t *told, uint32_t number)
{
    uint32_t before = atomic_load_explicit(told, memory_order_relaxed);
    while (before < number && !atomic_compare_exchange_weak(told, &before, number))
        continue;
    return before;
}

void kernel_tell_attributes(const pitot_name *kernel, const struct attribute_list *attributes,
                            const struct owner *dispatch)
{
    const struct version *version = (const struct version *)attributes;
    struct section section = section_enter(own_thread);
    for (context_set rest = annotation_listeners(&section, dispatch, PITOT_KIND_ATTRIBUTE); rest; rest &= rest - 1) {
        uint32_t told = raise_to(&kernel->told_versions[__builtin_ctzll(rest)], version->number);
        for (size_t i = 0; told < version->number && i < attributes->count; i++) {
            if (version->given_in[i] > told) /* its name is interned already, so this cannot fail */
                (void)deliver_attribute(&section, rest & -rest, dispatch, &attributes->items[i], true);
        }
    }
    section_leave(&section);
}

void kernels_after_fork_in_child(void)
{
    MAP_EACH (entry, &kernels) {
        const pitot_name *kernel = entry->value;
        for (size_t i = 0; kernel->told_versions && i < PITOT_MAX_CONTEXTS; i++)
            atomic_store_explicit(&kernel->told_versions[i], 0, memory_order_relaxed);
    }
}
