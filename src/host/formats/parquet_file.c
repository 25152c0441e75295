/* A Parquet file of one flat table. The numbers of Thrift's fields and constants are those of parquet.thrift. */
#include "formats/parquet_file.h"

#include "formats/thrift.h"

#define MAGIC "PAR1"

enum {
    GROUP_ROWS = 1 << 18,  /* a row group ends with the piece that reaches this */
    GROUP_BYTES = 8 << 20, /* or this, since each table has one in memory */
    MAX_BOUND_BYTES = 1024,
    FILE_VERSION = 2,
    CODEC_ZSTD = 6,
};

static const unsigned physical_types[] = {[FIELD_INTEGER] = 2, [FIELD_REAL] = 5, [FIELD_TEXT] = 6};

static void write_bytes(struct parquet_file *file, const void *bytes, size_t size)
{
    if (size)
        fwrite(bytes, 1, size, file->file);
    file->size += size;
}

void parquet_begin(struct parquet_file *file)
{
    write_bytes(file, MAGIC, strlen(MAGIC));
}

/* The format wants a bound of zero to take in both signs. */
static void describe_bound(struct thrift *thrift, unsigned field, enum field_type type, union cell bound, double zero)
{
    if (type == FIELD_REAL && bound.real == 0)
        bound.real = zero;
    if (type == FIELD_TEXT)
        thrift_text(thrift, field, bound.text);
    else
        thrift_binary(thrift, field, &(uint64_t){htole64((uint64_t)bound.integer)}, sizeof(uint64_t));
}

static void describe_statistics(struct thrift *thrift, enum field_type type, const struct pages *data)
{
    enum {
        NULL_COUNT = 3,
        MAX_VALUE = 5,
        MIN_VALUE,
        NAN_COUNT = 9
    };
    thrift_i64(thrift, NULL_COUNT, data->null_count);
    if (data->null_count < data->row_count &&
        (type != FIELD_TEXT || MAX(strlen(data->least.text), strlen(data->greatest.text)) <= MAX_BOUND_BYTES)) {
        describe_bound(thrift, MAX_VALUE, type, data->greatest, 0.0);
        describe_bound(thrift, MIN_VALUE, type, data->least, -0.0);
    }
    if (type == FIELD_REAL)
        thrift_i64(thrift, NAN_COUNT, 0); /* they are null */
}

/* Of the chunk that is written next. */
static void describe_chunk(struct thrift *thrift, const struct parquet_file *file, size_t index,
                           const struct pages *dictionary)
{
    enum {
        FILE_OFFSET = 2,
        METADATA
    };
    enum {
        TYPE = 1,
        ENCODINGS,
        PATH,
        CODEC,
        VALUE_COUNT,
        UNCOMPRESSED_SIZE,
        COMPRESSED_SIZE
    };
    enum {
        DATA_OFFSET = 9,
        DICTIONARY_OFFSET = 11,
        STATISTICS
    };
    const struct parquet_column *column = &file->columns[index];
    const struct pages *data = &file->chunks[index].data;
    unsigned encodings = data->encodings | dictionary->encodings;
    thrift_open(thrift, THRIFT_ITEM);
    thrift_i64(thrift, FILE_OFFSET, 0);
    thrift_open(thrift, METADATA);
    thrift_i32(thrift, TYPE, physical_types[column->type]);
    thrift_list(thrift, ENCODINGS, THRIFT_I32, (size_t)__builtin_popcount(encodings));
    for (; encodings; encodings &= encodings - 1)
        thrift_i32(thrift, THRIFT_ITEM, (size_t)__builtin_ctz(encodings));
    thrift_list(thrift, PATH, THRIFT_BINARY, 1);
    thrift_text(thrift, THRIFT_ITEM, column->name);
    thrift_i32(thrift, CODEC, CODEC_ZSTD);
    thrift_i64(thrift, VALUE_COUNT, data->row_count);
    thrift_i64(thrift, UNCOMPRESSED_SIZE, dictionary->uncompressed_size + data->uncompressed_size);
    thrift_i64(thrift, COMPRESSED_SIZE, dictionary->bytes.count + data->bytes.count);
    thrift_i64(thrift, DATA_OFFSET, file->size + dictionary->bytes.count);
    if (dictionary->bytes.count)
        thrift_i64(thrift, DICTIONARY_OFFSET, file->size);
    thrift_open(thrift, STATISTICS);
    describe_statistics(thrift, column->type, data);
    thrift_close(thrift);
    thrift_close(thrift);
    thrift_close(thrift);
}

static void write_group(struct parquet_file *file, struct page_maker *maker)
{
    enum {
        COLUMNS = 1,
        UNCOMPRESSED_SIZE,
        ROW_COUNT,
        FILE_OFFSET = 5,
        COMPRESSED_SIZE
    };
    struct thrift thrift = {.bytes = &file->groups};
    size_t row_count = file->chunks[0].data.row_count;
    uint64_t start = file->size;
    uint64_t uncompressed_size = 0;
    thrift_open(&thrift, THRIFT_ITEM);
    thrift_list(&thrift, COLUMNS, THRIFT_STRUCT, file->column_count);
    for (size_t i = 0; i < file->column_count; i++) {
        struct parquet_chunk *chunk = &file->chunks[i];
        struct pages dictionary = {0};
        if (file->columns[i].type == FIELD_TEXT)
            chunk_make_dictionary(chunk, maker, &dictionary);
        describe_chunk(&thrift, file, i, &dictionary);
        write_bytes(file, dictionary.bytes.items, dictionary.bytes.count);
        write_bytes(file, chunk->data.bytes.items, chunk->data.bytes.count);
        uncompressed_size += dictionary.uncompressed_size + chunk->data.uncompressed_size;
        array_free(&dictionary.bytes);
        chunk_free(chunk);
    }
    thrift_i64(&thrift, UNCOMPRESSED_SIZE, uncompressed_size);
    thrift_i64(&thrift, ROW_COUNT, row_count);
    thrift_i64(&thrift, FILE_OFFSET, start);
    thrift_i64(&thrift, COMPRESSED_SIZE, file->size - start);
    thrift_close(&thrift);
    file->row_count += row_count;
    file->group_count++;
}

void parquet_add(struct parquet_file *file, struct page_maker *maker, const struct parquet_piece *pieces)
{
    size_t held_bytes = 0;
    for (size_t i = 0; i < file->column_count; i++) {
        chunk_add(&file->chunks[i], maker, &file->columns[i], &pieces[i]);
        held_bytes += chunk_held_bytes(&file->chunks[i]);
    }
    if (file->chunks[0].data.row_count >= GROUP_ROWS || held_bytes >= GROUP_BYTES)
        write_group(file, maker);
}

/* A union whose chosen member is an empty struct. */
static void describe_choice(struct thrift *thrift, unsigned field, unsigned member)
{
    thrift_open(thrift, field);
    thrift_open(thrift, member);
    thrift_close(thrift);
    thrift_close(thrift);
}

/* A root, and then its children. */
static void describe_columns(struct thrift *thrift, const struct parquet_file *file)
{
    enum {
        TYPE = 1,
        REPETITION = 3,
        NAME,
        CHILD_COUNT,
        CONVERTED_TYPE,
        LOGICAL_TYPE = 10
    };
    enum {
        REQUIRED = 0,
        OPTIONAL = 1,
        CONVERTED_UTF8 = 0,
        LOGICAL_STRING = 1
    };
    thrift_open(thrift, THRIFT_ITEM);
    thrift_text(thrift, NAME, "schema");
    thrift_i32(thrift, CHILD_COUNT, file->column_count);
    thrift_close(thrift);
    for (const struct parquet_column *column = file->columns; column < file->columns + file->column_count; column++) {
        thrift_open(thrift, THRIFT_ITEM);
        thrift_i32(thrift, TYPE, physical_types[column->type]);
        thrift_i32(thrift, REPETITION, column->is_optional ? OPTIONAL : REQUIRED);
        thrift_text(thrift, NAME, column->name);
        if (column->type == FIELD_TEXT) {
            thrift_i32(thrift, CONVERTED_TYPE, CONVERTED_UTF8);
            describe_choice(thrift, LOGICAL_TYPE, LOGICAL_STRING);
        }
        thrift_close(thrift);
    }
}

/* Readers trust the bounds only if the columns' orders are given, and the writer in this form. */
static void describe_file(struct thrift *thrift, const struct parquet_file *file)
{
    enum {
        VERSION = 1,
        SCHEMA,
        ROW_COUNT,
        ROW_GROUPS,
        CREATED_BY = 6,
        COLUMN_ORDERS,
        ORDER_OF_TYPE = 1
    };
    thrift_open(thrift, THRIFT_ITEM);
    thrift_i32(thrift, VERSION, FILE_VERSION);
    thrift_list(thrift, SCHEMA, THRIFT_STRUCT, 1 + file->column_count);
    describe_columns(thrift, file);
    thrift_i64(thrift, ROW_COUNT, file->row_count);
    thrift_list(thrift, ROW_GROUPS, THRIFT_STRUCT, file->group_count);
    bytes_add(thrift->bytes, file->groups.items, file->groups.count);
    thrift_text(thrift, CREATED_BY, "pitot version " VERSION_TEXT);
    thrift_list(thrift, COLUMN_ORDERS, THRIFT_STRUCT, file->column_count);
    for (size_t i = 0; i < file->column_count; i++)
        describe_choice(thrift, THRIFT_ITEM, ORDER_OF_TYPE);
    thrift_close(thrift);
}

void parquet_end(struct parquet_file *file, struct page_maker *maker)
{
    if (file->chunks[0].data.row_count)
        write_group(file, maker);
    byte_list footer = {0};
    describe_file(&(struct thrift){.bytes = &footer}, file);
    bytes_add_number(&footer, footer.count, sizeof(uint32_t));
    bytes_add(&footer, MAGIC, strlen(MAGIC));
    write_bytes(file, footer.items, footer.count);
    array_free(&footer);
    array_free(&file->groups);
}
