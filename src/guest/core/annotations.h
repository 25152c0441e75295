/* Annotations: the attributes and dependencies of a span, a range or a call, on their way to tools. */
#ifndef CORE_ANNOTATIONS_H
#define CORE_ANNOTATIONS_H

#include "base/private_api.h"
#include "core/threads.h"

/* What an annotation is about. */
struct owner {
    const pitot_record *record;
    context_set listeners;          /* those that took it */
    const uint64_t *external_ids;   /* by tool, or NULL */
    struct optional_fields *fields; /* or NULL */
};

pitot_status attributes_check(struct attribute_list attributes, const char *function);

/* The contexts that ask for this kind, of the tools that took the owner. */
context_set annotation_listeners(const struct section *section, const struct owner *owner, pitot_kind kind);

/* Inside a section. With `is_of_kernel`, it is not the dispatch's own. False if there is no memory. */
bool deliver_attribute(const struct section *section, context_set listeners, const struct owner *owner,
                       const pitot_attribute *attribute, bool is_of_kernel);

/* These two enter a section themselves. */
pitot_status deliver_attributes(const struct owner *owner, struct attribute_list attributes);
pitot_status deliver_dependency(const struct owner *owner, uint64_t after_id);

#endif
