/* From the raw bytes of a block to its columns: first each field's distances, then their sums, then the tails. */
#include "tracefile/decoder.h"

#include "tracefile/varints.h"

struct decoding {
    const struct stored_kind *layout;
    const uint8_t *in;
    const uint8_t *end;
    size_t count;
    struct word_column columns[RECORD_MAX_FIELDS];
};

static ALWAYS_INLINE void join_planes(uint64_t *restrict distances, const uint8_t *restrict planes, size_t count,
                                      size_t width)
{
    for (size_t row = 0; row < count; row++) {
        uint32_t value = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < width; i++)
            value |= (uint32_t)planes[i * count + row] << 8 * i;
        distances[row] = (uint64_t)(int64_t)(int32_t)(value >> 1 ^ -(value & 1));
    }
}

/* With a constant width the compiler takes several rows at a time. */
static void read_planes(uint64_t *distances, const uint8_t *planes, size_t count, size_t width)
{
    if (width == 0)
        memset(distances, 0, count * sizeof *distances);
    else if (width == 1)
        join_planes(distances, planes, count, 1);
    else if (width == 2)
        join_planes(distances, planes, count, 2);
    else if (width == 3)
        join_planes(distances, planes, count, 3);
    else
        join_planes(distances, planes, count, MAX_PLANES);
}

/* The distances after the first row. */
static bool read_field(struct decoding *decoding, uint64_t *distances)
{
    uint64_t header = get_varint(&decoding->in);
    size_t width = header % EXCEPTION_UNIT;
    size_t count = decoding->count;
    if (header == ALL_AS_VARINTS) {
        for (size_t row = 1; row < count && decoding->in <= decoding->end; row++)
            distances[row] = from_zigzag(get_varint(&decoding->in));
        return decoding->in <= decoding->end;
    }
    if (decoding->in > decoding->end || width > MAX_PLANES || width * count > (size_t)(decoding->end - decoding->in))
        return false;
    read_planes(distances, decoding->in, count, width);
    decoding->in += width * count;
    for (uint64_t left = header / EXCEPTION_UNIT, row = 0; left; left--) {
        uint64_t gap = get_varint(&decoding->in);
        uint64_t distance = from_zigzag(get_varint(&decoding->in));
        if (decoding->in > decoding->end || gap >= count - row)
            return false;
        distances[row += gap] = distance;
    }
    return true;
}

/* Leaves each field's distances in its column, or its one word if it is the same in all rows. */
static bool read_distances(struct decoding *decoding)
{
    const struct stored_kind *layout = decoding->layout;
    uint64_t in_first = get_varint(&decoding->in);
    uint64_t in_later = get_varint(&decoding->in);
    uint64_t firsts[RECORD_MAX_FIELDS] = {0};
    for (size_t field = 0; field < layout->field_count; field++)
        firsts[field] = in_first >> field & 1 ? from_zigzag(get_varint(&decoding->in)) : 0;
    if (decoding->in > decoding->end || (in_first | in_later) >> layout->field_count)
        return false;
    for (size_t field = 0; field < layout->field_count; field++) {
        struct word_column *column = &decoding->columns[field];
        bool varies = (in_later >> field & 1) || layout->fields[field].base != field || layout->fields[field].step;
        column->row_mask = varies ? SIZE_MAX : 0;
        if (!(in_later >> field & 1))
            read_planes(column->words, NULL, varies ? decoding->count : 1, 0);
        else if (!read_field(decoding, column->words))
            return false;
        column->words[0] = firsts[field];
    }
    return true;
}

static void add_to_own(uint64_t *words, size_t count, uint64_t step)
{
    uint64_t word = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        words[row] = word += words[row] + step;
}

static void add_to_earlier(uint64_t *restrict words, struct word_column base, size_t count, uint64_t step)
{
    const uint64_t *restrict bases = base.words;
    for (size_t row = 0; row < count && !base.row_mask; row++)
        words[row] += bases[0] + step;
    for (size_t row = 0, varying = base.row_mask ? count : 0; row < varying; row++)
        words[row] += bases[row] + step;
}

static void add_by_turns(uint64_t *first, uint64_t *second, size_t count, uint64_t first_step, uint64_t second_step)
{
    uint64_t word = 0;
#pragma GCC unroll 2
    for (size_t row = 0; row < count; row++) {
        first[row] = word += first[row] + first_step;
        second[row] = word += second[row] + second_step;
    }
}

static bool add_up(const struct decoding *decoding, size_t field)
{
    const struct stored_kind *layout = decoding->layout;
    size_t base = layout->fields[field].base;
    uint64_t *words = decoding->columns[field].words;
    if (base >= layout->field_count || (base > field && layout->fields[base].base != field))
        return false;
    if (base == field && decoding->columns[field].row_mask)
        add_to_own(words, decoding->count, layout->fields[field].step);
    else if (base > field)
        add_by_turns(words, decoding->columns[base].words, decoding->count, layout->fields[field].step,
                     layout->fields[base].step);
    else if (base < field && layout->fields[base].base != field)
        add_to_earlier(words, decoding->columns[base], decoding->count, layout->fields[field].step);
    return true;
}

static bool read_tail(struct decoding *decoding, struct value_history *history, struct columns *columns)
{
    uint64_t changed = get_varint(&decoding->in);
    uint64_t text_bytes = 0;
    if (changed & 1) {
        history->count = get_varint(&decoding->in);
        text_bytes = get_varint(&decoding->in);
    }
    if (history->count > RECORD_MAX_VALUES || text_bytes > RECORD_MAX_TEXT_BYTES || changed >> 1 >> history->count)
        return false;
    for (changed >>= 1; changed; changed &= changed - 1)
        history->values[__builtin_ctzll(changed)] += from_zigzag(get_varint(&decoding->in));
    const uint8_t *text = decoding->in;
    if (text > decoding->end || text_bytes > (size_t)(decoding->end - text) ||
        (text_bytes && text[text_bytes - 1] != '\0'))
        return false;
    decoding->in += text_bytes;
    columns_add_tail(columns, history->values, history->count, (const char *)text, text_bytes);
    return true;
}

/* Returns how many are well formed. */
static size_t read_tails(struct decoding *decoding, struct columns *columns)
{
    struct value_history by_key[VALUE_HISTORIES] = {0};
    bool has_tails = decoding->in < decoding->end;
    for (size_t row = 0; row < decoding->count; row++) {
        uint32_t key_field = decoding->layout->key_field;
        uint64_t key = key_field < decoding->layout->field_count ? word_at(decoding->columns[key_field], row) : 0;
        if (!has_tails)
            columns_add_tail(columns, by_key->values, 0, "", 0);
        else if (!read_tail(decoding, &by_key[key % VALUE_HISTORIES], columns))
            return row;
    }
    return decoding->count;
}

bool decode_block(struct columns *columns, const struct stored_kind *stored, const uint8_t *raw, size_t raw_bytes,
                  size_t count, bool wants_tails)
{
    struct decoding decoding = {stored, raw, raw + raw_bytes, .count = count <= MAX_BLOCK_RECORDS ? count : 0};
    size_t stride = columns_start_over(columns, stored->kind, stored->field_count, decoding.count);
    if (!decoding.count)
        return !count;
    for (size_t field = 0; field < stored->field_count; field++)
        decoding.columns[field].words = columns->words.items + field * stride;
    if (!read_distances(&decoding))
        return false;
    for (size_t field = 0; field < stored->field_count; field++) {
        if (!add_up(&decoding, field))
            return false;
    }
    for (size_t field = 0; field < stored->field_count; field++) {
        if (stored->fields[field].member >= 0)
            columns->members[stored->fields[field].member] = decoding.columns[field];
    }
    columns->count = wants_tails ? read_tails(&decoding, columns) : count;
    return columns->count == count;
}
