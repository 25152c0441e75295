/* Reading one stream of a trace. */
#include "tracefile/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/messages.h"
#include "tracefile/index.h"

enum {
    SEARCH_BYTES = 64 * 1024
};

static bool read_at(int file, void *bytes, size_t size, uint64_t offset)
{
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool is_valid_header(const struct block_header *header)
{
    return memcmp(header->magic, BLOCK_MAGIC, sizeof header->magic) == 0 &&
           header->check == block_header_check(header) && header->kind < MAX_STORED_KINDS &&
           header->raw_bytes <= MAX_BLOCK_BYTES && header->stored_bytes <= MAX_BLOCK_BYTES &&
           header->record_count <= MAX(header->raw_bytes, (uint32_t)MAX_BLOCK_RECORDS);
}

/* The offset of the first valid block header from `offset` on, or the file's size. */
static uint64_t find_header(int file, uint64_t offset, uint64_t size)
{
    char window[SEARCH_BYTES];
    struct block_header header;
    for (; offset + sizeof header <= size; offset += sizeof window - sizeof header) {
        ssize_t length = pread(file, window, sizeof window, (off_t)offset);
        for (ssize_t i = 0; i + (ssize_t)sizeof header <= length; i++) {
            memcpy(&header, window + i, sizeof header);
            if (is_valid_header(&header))
                return offset + (uint64_t)i;
        }
    }
    return size;
}

static void index_blocks(struct stream *stream, int file, uint64_t size)
{
    uint64_t offset = sizeof(struct stream_header);
    struct block_header header;
    while (offset + sizeof header <= size && read_at(file, &header, sizeof header, offset)) {
        if (!is_valid_header(&header)) {
            stream->damaged_parts++;
            offset = find_header(file, offset + 1, size);
            continue;
        }
        offset += sizeof header + header.stored_bytes;
        if (offset <= size)
            must(array_push(&stream->blocks,
                            (struct stored_block){.offset = offset - header.stored_bytes, .header = header}));
    }
    stream->is_cut = offset != size;
}

static void learn_layout(const struct record *record, void *user)
{
    struct stream *stream = user;
    uint64_t number = ((const struct layout_record *)record->fields)->kind;
    struct stored_kind stored;
    if (number >= MAX_STORED_KINDS || stream->kinds[number] || !stored_kind_learn(&stored, record) ||
        (stored.kind == RECORD_LAYOUT) != (number == RECORD_LAYOUT))
        return;
    stream->kinds[number] = NEW(struct stored_kind);
    *stream->kinds[number] = stored;
}

static int compare_with_offset(const void *offset, const void *block)
{
    return COMPARE(*(const uint64_t *)offset, ((const struct stored_block *)block)->offset);
}

/* An entry counts only for the very block that it was made from. */
static void learn_index(const struct record *record, void *user)
{
    struct stream *stream = user;
    const struct index_record *entry = record->fields;
    struct stored_block *block =
        bsearch(&entry->offset, stream->blocks.items, stream->blocks.count, sizeof *block, compare_with_offset);
    if (block && block->header.check == entry->check) {
        block->index = *entry;
        block->has_index = true;
    }
}

static bool is_locked(int file)
{
    if (flock(file, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(file, LOCK_UN);
    return false;
}

bool stream_is_live(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool is_live = is_locked(file);
    close(file);
    return is_live;
}

static enum stream_status read_header(struct stream *stream, int file)
{
    stream->is_live = is_locked(file);
    struct stat status;
    if (fstat(file, &status) != 0)
        return STREAM_UNREADABLE;
    struct stream_header header;
    ssize_t length = S_ISREG(status.st_mode) ? pread(file, &header, sizeof header, 0) : -1;
    if (length < 0 || memcmp(header.magic, STREAM_MAGIC, MIN((size_t)length, sizeof header.magic)) != 0)
        return STREAM_FOREIGN;
    stream->version = length == sizeof header ? header.version : FORMAT_VERSION;
    if (stream->version > FORMAT_VERSION)
        return STREAM_TOO_NEW;
    index_blocks(stream, file, (uint64_t)status.st_size);
    return STREAM_OK;
}

enum stream_status stream_open(struct stream *stream, const char *path)
{
    *stream = (struct stream){.path = must_have(strdup(path))};
    int file = stream_open_file(stream);
    if (file < 0)
        return STREAM_UNREADABLE;
    enum stream_status status = read_header(stream, file);
    close(file);

    struct described_kind layouts;
    describe_kind(&layouts, RECORD_LAYOUT);
    learn_layout(&layouts.record, stream);
    stream_read(stream, KIND_BIT(RECORD_LAYOUT), learn_layout, stream);
    stream_read(stream, KIND_BIT(RECORD_INDEX), learn_index, stream);
    return status;
}

void stream_free(struct stream *stream)
{
    for (size_t i = 0; i < MAX_STORED_KINDS; i++)
        free(stream->kinds[i]);
    array_free(&stream->blocks);
    free(stream->path);
}

int stream_open_file(const struct stream *stream)
{
    return open(stream->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe of that name must not hang us */
}

static bool decompress(struct block_reader *reader, int file, const struct stored_block *block)
{
    const struct block_header *header = &block->header;
    must(array_reserve(&reader->stored, header->stored_bytes) &&
         array_reserve(&reader->raw, (size_t)header->raw_bytes + MAX_CODED_BYTES));
    reader->decompressor = reader->decompressor ? reader->decompressor : must_have(ZSTD_createDCtx());
    uint8_t *raw = must_have(reader->raw.items);
    reader->raw.count = header->raw_bytes;
    memset(raw + header->raw_bytes, 0, MAX_CODED_BYTES);
    return read_at(file, reader->stored.items, header->stored_bytes, block->offset) &&
           ZSTD_decompressDCtx(reader->decompressor, raw, header->raw_bytes, reader->stored.items,
                               header->stored_bytes) == header->raw_bytes;
}

static struct index_record make_index(const struct columns *columns)
{
    struct index_record entry = EMPTY_INDEX;
    const struct word_column *members = columns->members;
    for (size_t row = 0; row < columns->count; row++)
        index_add_span(&entry, word_at(members[MEMBER(span_record, status)], row),
                       word_at(members[MEMBER(span_record, start_ticks)], row),
                       word_at(members[MEMBER(span_record, end_ticks)], row));
    return entry;
}

static bool decode(struct block_reader *reader, size_t count, bool wants_tails)
{
    return (reader->stream->version < 2 ? decode_block_of_version_1 : decode_block)(
        &reader->columns, reader->stream->kinds[reader->block->header.kind], reader->raw.items, reader->raw.count,
        count, wants_tails);
}

bool block_read(struct block_reader *reader, const struct stream *stream, int file, struct stored_block *block,
                size_t limit, bool wants_tails)
{
    reader->stream = stream;
    reader->block = block;
    bool is_whole = decompress(reader, file, block);
    size_t count = stream->version < 2 ? MIN(block->header.record_count, limit) : block->header.record_count;
    is_whole &= decode(reader, is_whole ? count : 0, wants_tails);
    if (!block->has_index && count == block->header.record_count && block_is_of(stream, block, SPAN_KINDS)) {
        block->index = make_index(&reader->columns);
        block->has_index = true;
    }
    return is_whole;
}

void block_read_tails(struct block_reader *reader)
{
    if (reader->columns.count)
        decode(reader, reader->block->header.record_count, true);
}

void block_reader_free(struct block_reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    columns_free(&reader->columns);
    array_free(&reader->stored);
    array_free(&reader->raw);
}

/* Nothing is lost with a part of the index. */
void stream_note_damage(struct stream *stream, struct stored_block *block)
{
    stream->damaged_parts += !block->is_damaged && block_kind(stream, block) != RECORD_INDEX;
    block->is_damaged = true;
}

void stream_read(struct stream *stream, kind_set kinds, record_visitor visit, void *user)
{
    struct block_reader reader = {0};
    int file = -1;
    ARRAY_EACH (block, &stream->blocks) {
        if (!block_is_of(stream, block, kinds))
            continue;
        file = file < 0 ? stream_open_file(stream) : file;
        if (!block_read(&reader, stream, file, block, SIZE_MAX, true))
            stream_note_damage(stream, block);
        for (size_t row = 0; row < reader.columns.count; row++) {
            uint64_t words[RECORD_MAX_FIELDS];
            struct record record = columns_view_row(&reader.columns, row, words);
            visit(&record, user);
        }
    }
    if (file >= 0)
        close(file);
    block_reader_free(&reader);
}

uint64_t stream_count_records(const struct stream *stream, kind_set kinds)
{
    uint64_t count = 0;
    ARRAY_EACH (block, &stream->blocks)
        count += block_is_of(stream, block, kinds) ? block->header.record_count : 0;
    return count;
}
