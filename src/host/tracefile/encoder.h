/* Gathers the records of one block, field by field: only the distance of each from its guess. */
#ifndef TRACEFILE_ENCODER_H
#define TRACEFILE_ENCODER_H

#include "base/array.h"
#include "tracefile/format.h"

struct exception {
    uint64_t row;
    uint64_t value; /* a zigzag distance */
};

/* Most fields seldom differ from their guess, and have only exceptions. One that often does gets a place for each row.
 */
struct gathered_field {
    uint64_t first;   /* in the first row, which is in neither of the others */
    uint32_t *values; /* NULL until then */
    ARRAY(struct exception) exceptions;
    uint32_t *memory; /* for its values, from block to block */
};

/* A zeroed one is empty. */
struct encoder {
    size_t count;
    size_t row_bytes; /* these two bound the size of the raw bytes, with the tails */
    size_t other_bytes;
    uint64_t latest[RECORD_MAX_FIELDS]; /* by member */
    struct gathered_field fields[RECORD_MAX_FIELDS];
    ARRAY(uint8_t) tails; /* empty while no record has values or text */
    struct value_history by_key[VALUE_HISTORIES];
};

/* All of one kind, and at most MAX_BLOCK_RECORDS. */
void encoder_add(struct encoder *encoder, const struct record *record);

static inline size_t encoder_most_bytes(const struct encoder *encoder)
{
    return encoder->count * encoder->row_bytes + encoder->other_bytes + encoder->tails.count;
}

/* It keeps its memory. */
void encoder_empty(struct encoder *encoder);
void encoder_free(struct encoder *encoder);

#endif
