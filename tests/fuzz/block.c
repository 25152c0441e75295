/* Fuzzes the decoders of both formats, which a checksum would shield. An input is two bytes for the number of records,
 * one for the number of fields, one for the key, a base for each field, and then the raw bytes. */
#include <string.h>

#include "support/messages.h"
#include "target.h"
#include "tracefile/decoder.h"

enum {
    HEAD_BYTES = 4
};

static void check_columns(const struct columns *columns, size_t count, bool is_whole)
{
    REQUIRE(columns->count <= count && (!is_whole || columns->count == count));
    for (size_t row = 0; row < columns->count; row++) {
        uint64_t words[RECORD_MAX_FIELDS];
        struct record record = columns_view_row(columns, row, words);
        REQUIRE(record.value_count <= RECORD_MAX_VALUES && (!record.text_bytes || !record.text[record.text_bytes - 1]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < HEAD_BYTES || size < HEAD_BYTES + data[2] % (RECORD_MAX_FIELDS + 1U))
        return 0;
    size_t count = (data[0] | (size_t)data[1] << 8) % (MAX_BLOCK_RECORDS + 2);
    struct stored_kind stored = {RECORD_DISPATCH, data[2] % (RECORD_MAX_FIELDS + 1U),
                                 .key_field = data[3] % RECORD_MAX_FIELDS};
    for (uint32_t i = 0; i < stored.field_count; i++) {
        stored.fields[i].base = data[HEAD_BYTES + i] % RECORD_MAX_FIELDS;
        stored.fields[i].step = data[HEAD_BYTES + i] / RECORD_MAX_FIELDS;
        stored.fields[i].member = (int8_t)i;
    }
    size_t raw_bytes = size - HEAD_BYTES - stored.field_count;
    uint8_t *raw = memcpy(must_have(calloc(raw_bytes + MAX_CODED_BYTES, 1)), data + size - raw_bytes, raw_bytes);
    struct columns columns = {0};
    check_columns(&columns, count, decode_block(&columns, &stored, raw, raw_bytes, count, true));
    check_columns(&columns, count, decode_block_of_version_1(&columns, &stored, raw, raw_bytes, count, true));
    columns_free(&columns);
    free(raw);
    return 0;
}
