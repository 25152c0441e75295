/* Things by their names. A trace may have millions of names, so a group costs little beyond its own size. */
#ifndef VIEWS_GROUPS_H
#define VIEWS_GROUPS_H

#include "base/arena.h"
#include "events/trace.h"

/* The first member of a group. The names are from trace_intern(). */
struct group_key {
    const char *name;
    const char *qualifier; /* such as a runtime or a domain, or NULL */
};

static inline uint64_t group_key_number(const char *name, const char *qualifier)
{
    return (uint64_t)(qualifier ? name_id(qualifier) : 0) << 32 | name_id(name);
}

/* A zeroed one is empty. */
struct groups {
    ARRAY(void *) all;                 /* in the order of their making, until the owner sorts them */
    ARRAY(struct group_key *) by_name; /* the first with each name, by its id */
    struct map namesakes;              /* the later ones */
    struct arena arena;
};

/* NULL if there is none. */
void *groups_find(const struct groups *groups, const char *name, const char *qualifier);

/* A new one has `size` bytes, all 0 but for its key. */
void *groups_add(struct groups *groups, const char *name, const char *qualifier, size_t size);

static inline void *groups_get(struct groups *groups, const char *name, const char *qualifier, size_t size)
{
    struct group_key *first = name_id(name) < groups->by_name.count ? groups->by_name.items[name_id(name)] : NULL;
    if (LIKELY(first && first->qualifier == qualifier))
        return first;
    void *group = groups_find(groups, name, qualifier);
    return group ? group : groups_add(groups, name, qualifier, size);
}

/* Every later look-up makes a new group. The old ones stay among `all`. */
void groups_forget_names(struct groups *groups);

/* Adds the groups of `other` to `all`, where no look-up finds them, and leaves `other` empty. */
void groups_take_over(struct groups *groups, struct groups *other);

void groups_free(struct groups *groups);

#endif
