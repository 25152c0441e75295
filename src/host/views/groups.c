/* Things by their names. */
#include "views/groups.h"

#include "support/messages.h"

void *groups_find(const struct groups *groups, const char *name, const char *qualifier)
{
    struct group_key *first = name_id(name) < groups->by_name.count ? groups->by_name.items[name_id(name)] : NULL;
    return !first || first->qualifier == qualifier ? first
                                                   : map_get(&groups->namesakes, group_key_number(name, qualifier));
}

void *groups_add(struct groups *groups, const char *name, const char *qualifier, size_t size)
{
    struct group_key *group = must_have(arena_take(&groups->arena, size));
    *group = (struct group_key){name, qualifier};
    must(array_push(&groups->all, group));
    while (groups->by_name.count <= name_id(name))
        must(array_push(&groups->by_name, NULL));
    if (groups->by_name.items[name_id(name)])
        must(map_put(&groups->namesakes, group_key_number(name, qualifier), group));
    else
        groups->by_name.items[name_id(name)] = group;
    return group;
}

void groups_forget_names(struct groups *groups)
{
    array_free(&groups->by_name);
    map_free(&groups->namesakes, NULL);
}

void groups_take_over(struct groups *groups, struct groups *other)
{
    groups_forget_names(other);
    ARRAY_EACH (group, &other->all)
        must(array_push(&groups->all, *group));
    arena_take_over(&groups->arena, &other->arena);
    groups_free(other);
}

void groups_free(struct groups *groups)
{
    groups_forget_names(groups);
    array_free(&groups->all);
    arena_free(&groups->arena);
}
