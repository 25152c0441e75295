/* Kernels: their names, and the attributes that hold for all their dispatches. */
#ifndef CORE_KERNELS_H
#define CORE_KERNELS_H

#include "core/annotations.h"

struct pitot_name {
    const char *text;
    uint32_t id;
    _Atomic(const struct attribute_list *) attributes; /* NULL, or a list that never changes and is never freed */
    _Atomic uint32_t *told_versions; /* by context: the latest list that it has heard of. Set before the first list */
};

/* Gives the tools that took the dispatch what they have not yet heard of `attributes`, which are from its kernel. */
void kernel_tell_attributes(const pitot_name *kernel, const struct attribute_list *attributes,
                            const struct owner *dispatch);

/* The child's tools hear of everything anew. Needs the core lock. */
void kernels_after_fork_in_child(void);

#endif
