/* The spans that never ended. The index says how many there are, and most are near the end, so the search goes
 * backwards until it has them all. */
#include "events/unfinished.h"

#include <unistd.h>

#include "support/messages.h"

struct search {
    struct map replaced; /* the ids whose latest record so far replaces another */
    record_list found;
};

static void search_block(struct search *search, const struct columns *columns)
{
    for (size_t row = columns->count; row-- > 0;) {
        uint64_t status = word_at(columns->members[MEMBER(span_record, status)], row);
        uint64_t id = word_at(columns->members[MEMBER(span_record, id)], row);
        if ((status & STATUS_STATE_MASK) == PITOT_STATE_OPEN && !map_remove(&search->replaced, id))
            must(array_push(&search->found, columns_copy_row(columns, row)));
        if (status & STATUS_REPLACES)
            must(map_put(&search->replaced, id, search));
    }
}

/* Where records are missing, one that replaces may have nothing to replace, and the count says nothing. */
static uint64_t count_unfinished(const struct process *process, enum record_kind kind)
{
    uint64_t count = 0;
    ARRAY_EACH (block, &process->stream.blocks) {
        if (block_is_of(&process->stream, block, KIND_BIT(kind)))
            count += block->index.open_count - block->index.replacing_count;
    }
    return process->losses.count || process->stream.damaged_parts ? UINT64_MAX : count;
}

static void search_kind(struct search *search, struct process *process, enum record_kind kind,
                        struct block_reader *reader)
{
    struct stream *stream = &process->stream;
    size_t earlier = search->found.count;
    uint64_t count = count_unfinished(process, kind);
    int file = -1;
    for (size_t i = stream->blocks.count; i-- > 0 && search->found.count - earlier < count;) {
        struct stored_block *block = &stream->blocks.items[i];
        if (!block_is_of(stream, block, KIND_BIT(kind)) || !(block->index.open_count || block->index.replacing_count))
            continue;
        file = file < 0 ? stream_open_file(stream) : file;
        if (!block_read(reader, stream, file, block, SIZE_MAX, true)) {
            stream_note_damage(stream, block);
            count = UINT64_MAX;
        }
        search_block(search, &reader->columns);
    }
    if (file >= 0)
        close(file);
    map_free(&search->replaced, NULL);
}

static int compare_starts(const void *left_item, const void *right_item)
{
    const struct span_record *left = (*(struct record *const *)left_item)->fields;
    const struct span_record *right = (*(struct record *const *)right_item)->fields;
    return left->start_ticks != right->start_ticks ? COMPARE(left->start_ticks, right->start_ticks)
                                                   : COMPARE(left->id, right->id);
}

record_list find_unfinished(struct process *process, kind_set kinds, struct block_reader *reader)
{
    struct search search = {0};
    for (enum record_kind kind = RECORD_CALL; kind < RECORD_KIND_COUNT; kind++) {
        if (kinds & KIND_BIT(kind))
            search_kind(&search, process, kind, reader);
    }
    array_sort(&search.found, compare_starts);
    return search.found;
}

void record_list_free(record_list *records)
{
    ARRAY_EACH (record, records)
        free(*record);
    array_free(records);
}
