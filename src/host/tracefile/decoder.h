/* From the raw bytes of a block to its columns. */
#ifndef TRACEFILE_DECODER_H
#define TRACEFILE_DECODER_H

#include "tracefile/columns.h"
#include "tracefile/stored_kind.h"

/* The tails' texts lie in `raw`, which may be read MAX_CODED_BYTES past its end. False if it is malformed, and then the
 * columns hold the records before the fault, or none. */
bool decode_block(struct columns *columns, const struct stored_kind *stored, const uint8_t *raw, size_t raw_bytes,
                  size_t count, bool wants_tails);

/* The same. Its count may be less than the block's. */
bool decode_block_of_version_1(struct columns *columns, const struct stored_kind *stored, const uint8_t *raw,
                               size_t raw_bytes, size_t count, bool wants_tails);

#endif
