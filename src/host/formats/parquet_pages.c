/* From cells to Parquet's compressed pages. The numbers of Thrift's fields are those of parquet.thrift. */
#include "formats/parquet_pages.h"

#include "formats/thrift.h"

enum {
    COMPRESSION_LEVEL = 1,
    LENGTH_BYTES = 4,
    BYTES_PER_SYMBOL = 48, /* beyond its text */
};

enum page_type {
    PAGE_DATA = 0,
    PAGE_DICTIONARY = 2,
};

static void add_header(byte_list *bytes, const struct page_maker *maker, enum page_type type,
                       enum parquet_encoding encoding, size_t count)
{
    enum {
        TYPE = 1,
        UNCOMPRESSED_SIZE,
        COMPRESSED_SIZE,
        DATA_HEADER = 5,
        DICTIONARY_HEADER = 7
    };
    enum {
        VALUE_COUNT = 1,
        VALUE_ENCODING,
        DEFINITION_ENCODING,
        REPETITION_ENCODING
    };
    struct thrift thrift = {.bytes = bytes};
    thrift_open(&thrift, THRIFT_ITEM);
    thrift_i32(&thrift, TYPE, type);
    thrift_i32(&thrift, UNCOMPRESSED_SIZE, maker->body.count);
    thrift_i32(&thrift, COMPRESSED_SIZE, maker->compressed.count);
    thrift_open(&thrift, type == PAGE_DATA ? DATA_HEADER : DICTIONARY_HEADER);
    thrift_i32(&thrift, VALUE_COUNT, count);
    thrift_i32(&thrift, VALUE_ENCODING, encoding);
    if (type == PAGE_DATA) {
        thrift_i32(&thrift, DEFINITION_ENCODING, ENCODING_RLE);
        thrift_i32(&thrift, REPETITION_ENCODING, ENCODING_RLE);
    }
    thrift_close(&thrift);
    thrift_close(&thrift);
}

/* Of the maker's body, which it empties. */
static void add_page(struct pages *pages, struct page_maker *maker, enum page_type type, enum parquet_encoding encoding,
                     size_t count)
{
    maker->compressor = maker->compressor ? maker->compressor : must_have(ZSTD_createCCtx());
    size_t room = ZSTD_compressBound(maker->body.count);
    size_t size = ZSTD_compressCCtx(maker->compressor, bytes_room(&maker->compressed, room), room, maker->body.items,
                                    maker->body.count, COMPRESSION_LEVEL);
    must(!ZSTD_isError(size));
    maker->compressed.count = size;

    size_t start = pages->bytes.count;
    add_header(&pages->bytes, maker, type, encoding, count);
    pages->uncompressed_size += pages->bytes.count - start + maker->body.count;
    pages->encodings |= 1U << encoding | 1U << ENCODING_RLE;
    bytes_add(&pages->bytes, maker->compressed.items, size);
    maker->body.count = maker->compressed.count = 0;
}

/* A required column has no levels, and is given no null. */
static void make_levels(struct parquet_piece *piece, struct page_maker *maker, const struct parquet_column *column,
                        const union cell *cells)
{
    size_t count = piece->page.row_count;
    size_t null_count = piece->page.null_count;
    piece->levels.count = 0;
    if (!column->is_optional)
        return;
    bytes_add_number(&piece->levels, 0, LENGTH_BYTES);
    if (null_count == 0 || null_count == count) {
        encode_run(&piece->levels, null_count == 0, count, 1);
    } else {
        must(array_reserve(&maker->numbers, count));
        for (size_t row = 0; row < count; row++)
            maker->numbers.items[row] = !cell_is_null(column->type, cells[row]);
        encode_packed(&piece->levels, maker->numbers.items, count, 1);
    }
    memcpy(piece->levels.items, &(uint32_t){htole32((uint32_t)(piece->levels.count - LENGTH_BYTES))}, LENGTH_BYTES);
}

static ALWAYS_INLINE bool is_less(enum field_type type, union cell left, union cell right)
{
    if (type == FIELD_TEXT)
        return strcmp(left.text, right.text) < 0;
    return type == FIELD_REAL ? left.real < right.real : left.integer < right.integer;
}

static ALWAYS_INLINE void widen_bounds(struct pages *pages, enum field_type type, union cell least, union cell greatest,
                                       bool is_first)
{
    pages->least = is_first || is_less(type, least, pages->least) ? least : pages->least;
    pages->greatest = is_first || is_less(type, pages->greatest, greatest) ? greatest : pages->greatest;
}

static ALWAYS_INLINE void survey_numbers(struct pages *page, enum field_type type, bool is_optional,
                                         const union cell *cells)
{
    struct pages found = {
        .least = type == FIELD_REAL ? (union cell){.real = INFINITY} : (union cell){INT64_MAX},
        .greatest = type == FIELD_REAL ? (union cell){.real = -INFINITY} : (union cell){INT64_MIN},
    };
    size_t count = are_alike(cells, page->row_count) ? 1 : page->row_count;
    for (const union cell *cell = cells; cell < cells + count; cell++) {
        if (is_optional && cell_is_null(type, *cell))
            found.null_count++;
        else
            widen_bounds(&found, type, *cell, *cell, false);
    }
    page->null_count = found.null_count == count ? page->row_count : found.null_count;
    page->least = found.least;
    page->greatest = found.greatest;
}

static void fill_with_numbers(struct parquet_piece *piece, struct page_maker *maker,
                              const struct parquet_column *column, const union cell *cells)
{
    struct pages *page = &piece->page;
    if (column->type == FIELD_REAL)
        survey_numbers(page, FIELD_REAL, column->is_optional, cells);
    else
        survey_numbers(page, FIELD_INTEGER, column->is_optional, cells);
    make_levels(piece, maker, column, cells);
    bytes_add(&maker->body, piece->levels.items, piece->levels.count);

    size_t count = page->row_count - page->null_count;
    must(array_reserve(&maker->numbers, page->null_count ? count : 0));
    for (size_t row = 0, kept = 0; page->null_count && kept < count; row++) {
        maker->numbers.items[kept] = (uint64_t)cells[row].integer;
        kept += !cell_is_null(column->type, cells[row]);
    }
    const uint64_t *words = page->null_count ? maker->numbers.items : (const uint64_t *)&cells->integer;
    bool takes_deltas = column->type == FIELD_INTEGER && count &&
                        (uint64_t)page->greatest.integer - (uint64_t)page->least.integer <= MAX_DELTA_SPREAD;
    (takes_deltas ? encode_deltas : encode_plain)(&maker->body, words, count);
    add_page(page, maker, PAGE_DATA, takes_deltas ? ENCODING_DELTA_BINARY_PACKED : ENCODING_PLAIN, page->row_count);
}

/* Texts are told apart by their addresses here, and by their bytes in the chunk. Returns how many are not null. */
static size_t place_texts(struct parquet_piece *piece, const union cell *cells, size_t count)
{
    struct map places = {0}; /* each plus 1 */
    must(array_reserve(&piece->places, count));
    uint32_t *next = piece->places.items;
    for (const union cell *cell = cells; cell < cells + count; cell++) {
        if (!cell->text)
            continue;
        uintptr_t place = (uintptr_t)map_get(&places, (uintptr_t)cell->text);
        if (UNLIKELY(!place)) {
            must(array_push(&piece->texts, cell->text));
            place = piece->texts.count;
            must(map_put(&places, (uintptr_t)cell->text, (void *)place));
        }
        *next++ = (uint32_t)place - 1;
    }
    map_free(&places, NULL);
    return (size_t)(next - piece->places.items);
}

static void fill_with_texts(struct parquet_piece *piece, struct page_maker *maker, const struct parquet_column *column,
                            const union cell *cells)
{
    size_t count = piece->page.row_count;
    piece->texts.count = 0;
    if (!are_alike(cells, count))
        piece->page.null_count = count - place_texts(piece, cells, count);
    else if (cells->text)
        must(array_push(&piece->texts, cells->text));
    else
        piece->page.null_count = count;
    make_levels(piece, maker, column, cells);
}

void piece_fill(struct parquet_piece *piece, struct page_maker *maker, const struct parquet_column *column,
                const union cell *cells, size_t count)
{
    piece->page = (struct pages){.bytes = piece->page.bytes, .row_count = count};
    piece->page.bytes.count = 0;
    (column->type == FIELD_TEXT ? fill_with_texts : fill_with_numbers)(piece, maker, column, cells);
}

void piece_free(struct parquet_piece *piece)
{
    array_free(&piece->page.bytes);
    array_free(&piece->levels);
    array_free(&piece->texts);
    array_free(&piece->places);
}

/* Returns its place in the dictionary. */
static uint64_t enter_text(struct parquet_chunk *chunk, const char *text)
{
    size_t length = strlen(text);
    struct symbol *symbol = must_have(symbols_intern(&chunk->texts, text, length));
    if (!symbol->id) {
        symbol->id = (uint32_t)chunk->texts.count;
        bytes_add_number(&chunk->dictionary, length, LENGTH_BYTES);
        bytes_add(&chunk->dictionary, text, length);
        union cell cell = {.text = symbol->text};
        widen_bounds(&chunk->data, FIELD_TEXT, cell, cell, symbol->id == 1);
    }
    return symbol->id - 1;
}

static void add_texts(struct parquet_chunk *chunk, struct page_maker *maker, const struct parquet_piece *piece)
{
    size_t count = piece->page.row_count - piece->page.null_count;
    must(array_reserve(&maker->numbers, piece->texts.count + count));
    uint64_t *entries = maker->numbers.items;
    bool is_one_text = true;
    for (size_t i = 0; i < piece->texts.count; i++) {
        entries[i] = enter_text(chunk, piece->texts.items[i]);
        is_one_text &= entries[i] == entries[0];
    }
    unsigned width = bits_needed(MAX(chunk->texts.count, 2U) - 1);
    bytes_add(&maker->body, piece->levels.items, piece->levels.count);
    bytes_add_number(&maker->body, width, 1);
    if (!is_one_text) {
        uint64_t *numbers = entries + piece->texts.count;
        for (size_t i = 0; i < count; i++)
            numbers[i] = entries[piece->places.items[i]];
        encode_packed(&maker->body, numbers, count, width);
    } else if (count) {
        encode_run(&maker->body, entries[0], count, width);
    }
    add_page(&chunk->data, maker, PAGE_DATA, ENCODING_RLE_DICTIONARY, piece->page.row_count);
}

void chunk_add(struct parquet_chunk *chunk, struct page_maker *maker, const struct parquet_column *column,
               const struct parquet_piece *piece)
{
    struct pages *data = &chunk->data;
    const struct pages *page = &piece->page;
    if (column->type == FIELD_TEXT)
        add_texts(chunk, maker, piece);
    else if (page->null_count < page->row_count)
        widen_bounds(data, column->type, page->least, page->greatest, data->null_count == data->row_count);
    bytes_add(&data->bytes, page->bytes.items, page->bytes.count);
    data->uncompressed_size += page->uncompressed_size;
    data->encodings |= page->encodings;
    data->row_count += page->row_count;
    data->null_count += page->null_count;
}

void chunk_make_dictionary(const struct parquet_chunk *chunk, struct page_maker *maker, struct pages *pages)
{
    bytes_add(&maker->body, chunk->dictionary.items, chunk->dictionary.count);
    add_page(pages, maker, PAGE_DICTIONARY, ENCODING_PLAIN, chunk->texts.count);
}

size_t chunk_held_bytes(const struct parquet_chunk *chunk)
{
    return chunk->data.bytes.count + 2 * chunk->dictionary.count + chunk->texts.count * BYTES_PER_SYMBOL;
}

void chunk_free(struct parquet_chunk *chunk)
{
    array_free(&chunk->data.bytes);
    array_free(&chunk->dictionary);
    symbols_free(&chunk->texts);
    *chunk = (struct parquet_chunk){0};
}

void page_maker_free(struct page_maker *maker)
{
    ZSTD_freeCCtx(maker->compressor);
    array_free(&maker->numbers);
    array_free(&maker->body);
    array_free(&maker->compressed);
}
