/* From the gathered records of a block to its stored bytes. */
#ifndef TRACEFILE_PACKER_H
#define TRACEFILE_PACKER_H

#include <zstd.h>

#include "tracefile/encoder.h"

/* A zeroed one is ready. */
struct packer {
    ZSTD_CCtx *compressor;
    bool is_hasty;
    ARRAY(uint8_t) raw;
    ARRAY(size_t) breaks; /* in the raw bytes, between stretches that are compressed apart */
    ARRAY(uint8_t) stored;
};

/* Leaves the header and the frame in `stored`, and returns the header. */
struct block_header pack_block(struct packer *packer, enum record_kind kind, const struct encoder *encoder);

void packer_free(struct packer *packer);

#endif
