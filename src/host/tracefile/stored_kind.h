/* How a stream describes its kinds of record. Kinds and fields are matched to ours by name. */
#ifndef TRACEFILE_STORED_KIND_H
#define TRACEFILE_STORED_KIND_H

#include "tracefile/format.h"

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

/* The record that describes how we store a kind. It lies in the struct. */
struct described_kind {
    struct record record;
    struct layout_record fields;
    uint64_t guesses[RECORD_MAX_FIELDS];
    char text[RECORD_MAX_TEXT_BYTES];
};

void describe_kind(struct described_kind *described, enum record_kind kind);

#endif
