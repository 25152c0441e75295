/* Annotations, on their way to tools. */
#include "core/annotations.h"

#include <assert.h>

#include "core/delivery.h"

static_assert(sizeof(struct owned_attribute_details) <= sizeof(pitot_command_details), "it must fit a record");

pitot_status attributes_check(struct attribute_list attributes, const char *function)
{
    if (attributes.count && !attributes.items)
        return FAILURE(PITOT_ERROR_ARGUMENT, "%s: the attributes are NULL", function);
    for (size_t i = 0; i < attributes.count; i++) {
        const pitot_attribute *attribute = &attributes.items[i];
        if (!attribute->name || !attribute->name[0])
            return FAILURE(PITOT_ERROR_ARGUMENT, "%s: attribute %zu has no name", function, i);
        if (attribute->type == PITOT_TYPE_NONE || (unsigned)attribute->type > PITOT_TYPE_DOUBLE)
            return FAILURE(PITOT_ERROR_ARGUMENT, "%s: %d is no type for the attribute '%.100s'", function,
                           (int)attribute->type, attribute->name);
    }
    return PITOT_OK;
}

context_set annotation_listeners(const struct section *section, const struct owner *owner, pitot_kind kind)
{
    context_set started = atomic_load_explicit(&core.started, memory_order_acquire);
    context_set listeners = section_admit(section, runtime_listeners(runtime_of(owner->record), kind)) & started;
    for (context_set rest = listeners; rest; rest &= rest - 1) {
        if (!(core.contexts[__builtin_ctzll(rest)].tool->contexts & owner->listeners & started))
            listeners &= ~(rest & -rest);
    }
    return listeners;
}

/* All but the name and the details. */
static ALWAYS_INLINE void describe(pitot_record *record, pitot_kind kind, const struct section *section,
                                   const pitot_record *owner)
{
    record->kind = kind;
    record->state = PITOT_STATE_DONE;
    record->thread_id = section->thread->id;
    record->runtime = owner->runtime;
    record->id = section_new_id(section);
    record->call_id = owner->call_id;
    record->start_ticks = record->end_ticks = owner->start_ticks;
}

bool deliver_attribute(const struct section *section, context_set listeners, const struct owner *owner,
                       const pitot_attribute *attribute, bool is_of_kernel)
{
    const struct symbol *name = thread_intern(section->thread, attribute->name);
    if (!name)
        return false;
    pitot_record record;
    describe(&record, PITOT_KIND_ATTRIBUTE, section, owner->record);
    record.name_id = name->id;
    record.name = name->text;
    record.attribute = (pitot_attribute_details){
        .owner_id = is_of_kernel ? 0 : owner->record->id,
        .owner_kind = owner->record->kind,
        .kernel_id = is_of_kernel ? owner->record->name_id : 0,
        .kernel = is_of_kernel ? owner->record->name : NULL,
        .value = {name->text, attribute->type, .word = attribute->word},
    };
    ((struct owned_attribute_details *)&record.attribute)->fields = is_of_kernel ? NULL : owner->fields;
    deliver_end(listeners, &record, owner->external_ids);
    return true;
}

__attribute__((flatten)) pitot_status deliver_attributes(const struct owner *owner, struct attribute_list attributes)
{
    struct thread *thread = thread_get();
    if (!thread)
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a thread's state");
    struct section section = section_enter(thread);
    context_set listeners = annotation_listeners(&section, owner, PITOT_KIND_ATTRIBUTE);
    bool has_memory = true;
    for (size_t i = 0; listeners && has_memory && i < attributes.count; i++)
        has_memory = deliver_attribute(&section, listeners, owner, &attributes.items[i], false);
    section_leave(&section);
    return has_memory ? PITOT_OK : FAILURE(PITOT_ERROR_MEMORY, "no memory for the name of an attribute");
}

pitot_status deliver_dependency(const struct owner *owner, uint64_t after_id)
{
    if (after_id == owner->record->id)
        return FAILURE(PITOT_ERROR_ARGUMENT, "nothing can depend on itself");
    struct thread *thread = thread_get();
    if (!thread)
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a thread's state");
    struct section section = section_enter(thread);
    pitot_record record;
    describe(&record, PITOT_KIND_DEPENDENCY, &section, owner->record);
    record.name_id = 0;
    record.name = "";
    record.dependency = (pitot_dependency_details){owner->record->id, after_id};
    deliver_end(annotation_listeners(&section, owner, PITOT_KIND_DEPENDENCY), &record, owner->external_ids);
    section_leave(&section);
    return PITOT_OK;
}
