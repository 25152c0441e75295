/* Records to the raw bytes of a block: only what differs from its guess is stored, as a varint. */
#ifndef TRACEFILE_ENCODER_H
#define TRACEFILE_ENCODER_H

#include "tracefile/format.h"

/* Needs room for MAX_CODED_BYTES and the text. Returns the new end. */
uint8_t *encode_record(uint8_t *out, struct history *history, const struct record *record);

/* The record that describes how the encoder stores a kind. It lies in the struct. */
struct described_kind {
    struct record record;
    struct layout_record fields;
    uint64_t guesses[RECORD_MAX_FIELDS];
    char text[RECORD_MAX_TEXT_BYTES];
};

void describe_kind(struct described_kind *described, enum record_kind kind);

#endif
