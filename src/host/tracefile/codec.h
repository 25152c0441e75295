/* Records to and from the raw bytes of a block: only what differs from its guess is stored, as a varint. */
#ifndef TRACEFILE_CODEC_H
#define TRACEFILE_CODEC_H

#include "tracefile/format.h"

/* Needs room for MAX_CODED_BYTES and the text. Returns the new end. */
uint8_t *codec_encode(uint8_t *out, struct history *history, const struct record *record);

/* A bit for each field whose guess is not simply its own last value. The others need no work unless they change. */
uint64_t codec_moving_fields(const struct kind_layout *layout);

/* Decodes the record at `in`, whose fields and values then lie in `history` and whose text lies in the block. It may
 * read MAX_CODED_BYTES past `end`. Returns the next record's place, or NULL if this one is malformed. */
const uint8_t *codec_decode(const uint8_t *in, const uint8_t *end, const struct kind_layout *layout,
                            uint64_t moving_fields, struct history *history, struct record *record);

#endif
