/* The spans of a batch by name. */
#include "views/batch_groups.h"

#include "support/messages.h"
#include "views/histogram.h"

void *batch_groups_create(void *user)
{
    (void)user;
    return NEW(struct batch_groups);
}

static const char *qualifier_of(const struct batch *batch, size_t row)
{
    return batch->kind == RECORD_RANGE ? batch_range_domain(batch, row) : batch_runtime(batch, row);
}

static bool has_one_key(const struct batch *batch)
{
    const struct word_column *members = batch->stored->members;
    if (batch->kind == RECORD_CALL)
        return !members[MEMBER(call_record, operation)].row_mask;
    if (batch->kind == RECORD_DISPATCH)
        return !members[MEMBER(dispatch_record, name)].row_mask && !members[MEMBER(command_record, device)].row_mask;
    return false;
}

static void place_rows(struct batch_groups *groups, const struct batch *batch)
{
    struct map places = {0}; /* plus 1 */
    struct group_key key = {0};
    uint32_t place = 0;
    must(array_reserve(&groups->places, batch->count));
    for (uint32_t row = 0; row < batch->count; row++) {
        const char *qualifier = qualifier_of(batch, row);
        if (batch->name[row] != key.name || qualifier != key.qualifier) {
            key = (struct group_key){batch->name[row], qualifier};
            uint64_t number = group_key_number(key.name, key.qualifier);
            place = (uint32_t)(uintptr_t)map_get(&places, number);
            if (UNLIKELY(!place)) {
                must(array_push(&groups->all, (struct row_group){.key = key, .first_row = row}) &&
                     map_put(&places, number, (void *)groups->all.count));
                place = (uint32_t)groups->all.count;
            }
        }
        groups->places.items[row] = place - 1;
        groups->all.items[place - 1].count++;
    }
    groups->places.count = batch->count;
    map_free(&places, NULL);
}

void batch_groups_fill(void *partial, const struct batch *batch)
{
    struct batch_groups *groups = partial;
    groups->all.count = groups->places.count = 0;
    if (!batch->count || !kind_is_span(batch->kind))
        return;
    if (has_one_key(batch))
        must(array_push(&groups->all, (struct row_group){.key = {batch->name[0], qualifier_of(batch, 0)},
                                                         .first_row = 0,
                                                         .count = (uint32_t)batch->count}));
    else
        place_rows(groups, batch);

    must(array_reserve(&groups->durations_ns, batch->count));
    const int64_t *room = groups->durations_ns.items;
    ARRAY_EACH (group, &groups->all) {
        group->durations_ns = room;
        room += group->count;
    }
    const uint8_t *flags = batch->flags;
    const int64_t *durations_ns = batch->duration_ns;
    for (size_t row = 0, count = batch->count; row < count; row++) {
        struct row_group *group = group_of_row(groups, row);
        if (UNLIKELY(flags[row] != PITOT_STATE_DONE)) {
            group->failed += (flags[row] & ROW_HAS_FAILED) != 0;
            group->suspect += (flags[row] & ROW_IS_SUSPECT) != 0;
            group->open += batch_state(batch, row) == PITOT_STATE_OPEN;
        }
        if (LIKELY(durations_ns[row] != UNKNOWN))
            ((int64_t *)group->durations_ns)[group->timed++] = durations_ns[row];
    }
    ARRAY_EACH (group, &groups->all) {
        int64_t total_ns = 0;
        for (uint32_t i = 0; i < group->timed; i++)
            total_ns = add_saturating(total_ns, group->durations_ns[i]);
        group->total_ns = total_ns;
    }
}

void batch_groups_destroy(void *partial)
{
    struct batch_groups *groups = partial;
    array_free(&groups->all);
    array_free(&groups->places);
    array_free(&groups->durations_ns);
    free(groups);
}
