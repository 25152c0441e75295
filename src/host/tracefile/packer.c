/* From the gathered records of a block to its stored bytes. The low bytes of distances are noise, and the high ones
 * mostly 0, so each plane of bytes is compressed with statistics of its own. */
#include "tracefile/packer.h"

#include "support/messages.h"
#include "tracefile/varints.h"

enum {
    COMPRESSION_LEVEL = 1,
    HASTY_COMPRESSION_LEVEL = -100,
    LEAST_SEPARATE_BYTES = 512, /* a shorter plane does not pay for a table, so a short block has varints */
    ROWS_PER_EXCEPTION = 32,    /* with more, a further plane takes less room */
    BREAK_BYTES = 8,            /* what a break may add to the frame */
};

static void add_break(struct packer *packer, const uint8_t *place)
{
    must(array_push(&packer->breaks, (size_t)(place - packer->raw.items)));
}

static uint32_t count_above(const uint32_t *values, size_t count, uint32_t limit)
{
    uint32_t above = 0;
    for (size_t row = 0; row < count; row++)
        above += values[row] > limit;
    return above;
}

static uint32_t greatest_of_width(size_t width)
{
    return (uint32_t)((UINT64_C(1) << 8 * width) - 1);
}

/* Also counts the values that are then exceptions. */
static size_t choose_width(const uint32_t *values, size_t count, size_t *wider_count)
{
    for (size_t width = 0;; width++) {
        *wider_count = values ? count_above(values, count, greatest_of_width(width)) : 0;
        if (*wider_count <= count / ROWS_PER_EXCEPTION)
            return width;
    }
}

static void put_plane(uint8_t *restrict plane, const uint32_t *restrict values, size_t count, size_t index)
{
    for (size_t row = 0; row < count; row++)
        plane[row] = (uint8_t)(values[row] >> 8 * index);
}

static uint8_t *put_exception(uint8_t *out, struct exception exception, uint64_t *last_row)
{
    out = put_varint(put_varint(out, exception.row - *last_row), exception.value);
    *last_row = exception.row;
    return out;
}

/* Those that were gathered as such, and the values that are too wide, in the order of their rows. */
static uint8_t *put_exceptions(uint8_t *out, const struct gathered_field *field, size_t wider_count, uint32_t limit)
{
    uint64_t last_row = 0;
    size_t next = 0;
    for (size_t row = 0; wider_count; row++) {
        if (LIKELY(field->values[row] <= limit))
            continue;
        while (next < field->exceptions.count && field->exceptions.items[next].row < row)
            out = put_exception(out, field->exceptions.items[next++], &last_row);
        out = put_exception(out, (struct exception){row, field->values[row]}, &last_row);
        wider_count--;
    }
    while (next < field->exceptions.count)
        out = put_exception(out, field->exceptions.items[next++], &last_row);
    return out;
}

static uint8_t *put_varints(uint8_t *out, const struct gathered_field *field, size_t count)
{
    out = put_varint(out, ALL_AS_VARINTS);
    for (size_t row = 1, next = 0; row < count; row++) {
        bool is_exception = next < field->exceptions.count && field->exceptions.items[next].row == row;
        out = put_varint(out, is_exception    ? field->exceptions.items[next++].value
                              : field->values ? field->values[row]
                                              : 0);
    }
    return out;
}

static uint8_t *put_field(struct packer *packer, uint8_t *out, const struct gathered_field *field, size_t count)
{
    if (count < LEAST_SEPARATE_BYTES && (field->values || 2 * field->exceptions.count >= count))
        return put_varints(out, field, count);
    size_t wider_count;
    size_t width = choose_width(field->values, count, &wider_count);
    out = put_varint(out, (field->exceptions.count + wider_count) * EXCEPTION_UNIT + width);
    for (size_t i = 0; i < width; i++, out += count) {
        put_plane(out, field->values, count, i);
        add_break(packer, out + count);
    }
    return put_exceptions(out, field, wider_count, greatest_of_width(width));
}

static void lay_out(struct packer *packer, const struct encoder *encoder)
{
    must(array_reserve(&packer->raw, encoder_most_bytes(encoder) + MAX_CODED_BYTES));
    packer->breaks.count = 0;
    uint64_t in_first = 0;
    uint64_t in_later = 0;
    for (size_t i = 0; i < RECORD_MAX_FIELDS; i++) {
        in_first |= (uint64_t)(encoder->fields[i].first != 0) << i;
        in_later |= (uint64_t)(encoder->fields[i].exceptions.count != 0) << i;
    }
    uint8_t *out = put_varint(put_varint(packer->raw.items, in_first), in_later);
    for (; in_first; in_first &= in_first - 1)
        out = put_varint(out, encoder->fields[__builtin_ctzll(in_first)].first);
    for (; in_later; in_later &= in_later - 1)
        out = put_field(packer, out, &encoder->fields[__builtin_ctzll(in_later)], encoder->count);
    if (encoder->tails.count)
        out = mempcpy(out, encoder->tails.items, encoder->tails.count);
    packer->raw.count = (size_t)(out - packer->raw.items);
    packer->breaks.count = packer->is_hasty ? 0 : packer->breaks.count;
    add_break(packer, out);
}

static size_t compress(struct packer *packer)
{
    packer->compressor = packer->compressor ? packer->compressor : must_have(ZSTD_createCCtx());
    ZSTD_CCtx *compressor = packer->compressor;
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
                           packer->is_hasty ? HASTY_COMPRESSION_LEVEL : COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(compressor, packer->raw.count);
    size_t room = ZSTD_compressBound(packer->raw.count) + packer->breaks.count * BREAK_BYTES;
    must(array_reserve(&packer->stored, sizeof(struct block_header) + room));
    ZSTD_outBuffer out = {packer->stored.items + sizeof(struct block_header), room, 0};
    ZSTD_inBuffer in = {packer->raw.items, 0, 0};
    for (size_t i = 0; i < packer->breaks.count; i++) {
        in.size = packer->breaks.items[i];
        must(ZSTD_compressStream2(compressor, &out, &in, i + 1 < packer->breaks.count ? ZSTD_e_flush : ZSTD_e_end) ==
             0);
    }
    return out.pos;
}

struct block_header pack_block(struct packer *packer, enum record_kind kind, const struct encoder *encoder)
{
    lay_out(packer, encoder);
    struct block_header header = {.kind = kind, .record_count = (uint32_t)encoder->count};
    memcpy(header.magic, BLOCK_MAGIC, sizeof header.magic);
    header.raw_bytes = (uint32_t)packer->raw.count;
    header.stored_bytes = (uint32_t)compress(packer);
    header.check = block_header_check(&header);
    memcpy(packer->stored.items, &header, sizeof header);
    packer->stored.count = sizeof header + header.stored_bytes;
    return header;
}

void packer_free(struct packer *packer)
{
    ZSTD_freeCCtx(packer->compressor);
    array_free(&packer->raw);
    array_free(&packer->breaks);
    array_free(&packer->stored);
}
