/* The records of one block as columns of stored words. */
#ifndef TRACEFILE_COLUMNS_H
#define TRACEFILE_COLUMNS_H

#include "base/array.h"
#include "base/compiler.h"
#include "tracefile/format.h"

/* Most fields are the same in all records of a block, and those are kept once. */
struct word_column {
    uint64_t *words;
    size_t row_mask; /* 0 if there is one word for all rows */
};

/* The values and the text of a record. */
struct tail {
    const char *text;
    uint32_t text_bytes;
    uint32_t value_count;
    size_t first_value;
};

/* A zeroed one is empty. It keeps its memory from block to block. */
struct columns {
    enum record_kind kind;
    size_t count;
    struct word_column members[RECORD_MAX_FIELDS]; /* one that the stream lacks is 0 */
    ARRAY(struct tail) tails;                      /* none unless they were asked for */
    ARRAY(uint64_t) values;
    ARRAY(uint64_t) words;
    uint64_t zero;
};

/* The distance between two columns, in words: an odd number of cache lines, so that they do not evict each other. */
static inline size_t column_stride(size_t row_count)
{
    size_t line_words = CACHE_LINE_BYTES / sizeof(uint64_t);
    return ((row_count / line_words + 1) | 1) * line_words;
}

static inline uint64_t word_at(struct word_column column, size_t row)
{
    return column.words[row & column.row_mask];
}

/* Empties it, and makes room in `words` for so many columns. Returns their stride. */
size_t columns_start_over(struct columns *columns, enum record_kind kind, size_t column_count, size_t row_count);

void columns_add_tail(struct columns *columns, const uint64_t *values, uint64_t value_count, const char *text,
                      uint64_t text_bytes);

/* From records of one kind, as columns_copy_row() gave them. They must outlive it. */
void columns_gather(struct columns *columns, struct record *const *records, size_t count);

/* Keeps the rows at these places, which ascend. */
void columns_keep(struct columns *columns, const uint32_t *rows, size_t count);

/* It needs the tails. The record's fields lie in `words`, and its optional ones follow its struct there. */
struct record columns_view_row(const struct columns *columns, size_t row, uint64_t words[RECORD_MAX_FIELDS]);

/* The same in one block, for free(). */
struct record *columns_copy_row(const struct columns *columns, size_t row);

void columns_free(struct columns *columns);

#endif
