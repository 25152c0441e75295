/* From the raw bytes of a block to its columns. */
#ifndef TRACEFILE_DECODER_H
#define TRACEFILE_DECODER_H

#include "tracefile/columns.h"

/* A kind as a stream describes it. Kinds and fields are matched to ours by name. */
struct stored_kind {
    enum record_kind kind;
    uint32_t field_count;
    uint32_t key_field;
    struct {
        uint8_t base;
        uint8_t step;
        int8_t member; /* -1 for a field that we do not know */
    } fields[RECORD_MAX_FIELDS];
};

/* False for a kind that we do not know. */
bool stored_kind_learn(struct stored_kind *stored, const struct record *layout);

/* The tails' texts lie in `raw`, which may be read MAX_CODED_BYTES past its end. False if a record is malformed, and then
 * the columns hold those before. */
bool decode_block(struct columns *columns, const struct stored_kind *stored, const uint8_t *raw,
                  size_t raw_bytes, size_t count, bool wants_tails);

#endif
