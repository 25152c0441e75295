/* Reading one stream of a trace. */
#include "tracefile/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "support/messages.h"
#include "support/progress.h"
#include "tracefile/codec.h"

enum {
    SEARCH_BYTES = 64 * 1024
};

struct block_reader {
    int file;
    uint32_t per_block;
    ZSTD_DCtx *decompressor;
    struct history history;
    ARRAY(uint8_t) stored;
    ARRAY(uint8_t) raw;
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
           header->record_count <= header->raw_bytes;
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
            must(array_push(&stream->blocks, (struct stored_block){offset - header.stored_bytes, header, false}));
    }
    stream->is_cut = offset != size;
}

static void match_fields(struct stored_kind *stored, const struct record *layout)
{
    const struct kind_layout *ours = &kind_layouts[stored->kind];
    stored->is_same_as_ours = ours->field_count == layout->value_count;
    for (uint32_t field = 0; field < ours->field_count; field++) {
        stored->stored_field[field] = -1;
        for (uint32_t i = 0; i < layout->value_count; i++) {
            if (strcmp(record_text(layout, i + 1), ours->fields[field].name) == 0)
                stored->stored_field[field] = (int8_t)i;
        }
        stored->is_same_as_ours &= stored->stored_field[field] == (int)field;
    }
}

static void learn_layout(const struct record *record, void *user)
{
    struct stream *stream = user;
    const struct layout_record *fields = record->fields;
    enum record_kind kind = RECORD_LAYOUT + 1;
    while (kind < RECORD_KIND_COUNT && strcmp(kind_layouts[kind].name, record_text(record, 0)) != 0)
        kind++;
    if (kind == RECORD_KIND_COUNT || fields->kind >= MAX_STORED_KINDS || stream->kinds[fields->kind])
        return;

    struct stored_kind *stored = stream->kinds[fields->kind] = NEW(struct stored_kind);
    stored->kind = kind;
    stored->layout.field_count = record->value_count;
    stored->layout.key_field = (uint32_t)(fields->key_field % RECORD_MAX_FIELDS);
    for (uint32_t i = 0; i < record->value_count; i++) {
        stored->layout.fields[i].base = (uint8_t)(record->values[i] % RECORD_MAX_FIELDS);
        stored->layout.fields[i].step = (uint8_t)(record->values[i] >> 8);
    }
    match_fields(stored, record);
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
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe of that name must not hang us */
    if (file < 0)
        return STREAM_UNREADABLE;
    enum stream_status status = read_header(stream, file);
    close(file);

    struct stored_kind *layouts = stream->kinds[RECORD_LAYOUT] = NEW(struct stored_kind);
    *layouts = (struct stored_kind){RECORD_LAYOUT, kind_layouts[RECORD_LAYOUT], true, {0}};
    stream_read(stream, KIND_BIT(RECORD_LAYOUT), learn_layout, stream);
    return status;
}

void stream_free(struct stream *stream)
{
    for (size_t i = 0; i < MAX_STORED_KINDS; i++)
        free(stream->kinds[i]);
    array_free(&stream->blocks);
    free(stream->path);
}

static bool read_block(struct block_reader *reader, const struct stored_block *block, const struct stored_kind *stored,
                       record_visitor visit, void *user)
{
    const struct block_header *header = &block->header;
    must(array_reserve(&reader->stored, header->stored_bytes) &&
         array_reserve(&reader->raw, (size_t)header->raw_bytes + MAX_CODED_BYTES));
    uint8_t *raw = must_have(reader->raw.items);
    if (!read_at(reader->file, reader->stored.items, header->stored_bytes, block->offset) ||
        ZSTD_decompressDCtx(reader->decompressor, raw, header->raw_bytes, reader->stored.items, header->stored_bytes) !=
            header->raw_bytes)
        return false;
    memset(raw + header->raw_bytes, 0, MAX_CODED_BYTES);
    memset(&reader->history, 0, sizeof reader->history);

    const uint8_t *in = raw;
    struct record record = {.kind = stored->kind};
    uint64_t our_fields[RECORD_MAX_FIELDS];
    uint64_t moving_fields = codec_moving_fields(&stored->layout);
    for (uint32_t i = MIN(header->record_count, reader->per_block); i > 0; i--) {
        in = codec_decode(in, raw + header->raw_bytes, &stored->layout, moving_fields, &reader->history, &record);
        if (!in)
            return false;
        if (UNLIKELY(!stored->is_same_as_ours)) {
            for (uint32_t field = 0; field < kind_layouts[stored->kind].field_count; field++)
                our_fields[field] =
                    stored->stored_field[field] < 0 ? 0 : reader->history.fields[stored->stored_field[field]];
            record.fields = our_fields;
        }
        visit(&record, user);
    }
    return true;
}

static const struct stored_kind *kind_if_wanted(const struct stream *stream, const struct stored_block *block,
                                                uint32_t kinds)
{
    const struct stored_kind *stored = stream->kinds[block->header.kind];
    return stored && (kinds & KIND_BIT(stored->kind)) ? stored : NULL;
}

void stream_read(struct stream *stream, uint32_t kinds, record_visitor visit, void *user)
{
    stream_sample(stream, kinds, UINT32_MAX, visit, user);
}

void stream_sample(struct stream *stream, uint32_t kinds, uint32_t per_block, record_visitor visit, void *user)
{
    struct block_reader *reader = NEW(struct block_reader);
    reader->per_block = per_block;
    reader->file = open(stream->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    reader->decompressor = must_have(ZSTD_createDCtx());
    ARRAY_EACH (block, &stream->blocks) {
        const struct stored_kind *stored = kind_if_wanted(stream, block, kinds);
        if (!stored)
            continue;
        if (!read_block(reader, block, stored, visit, user) && !block->is_damaged) {
            block->is_damaged = true;
            stream->damaged_parts++;
        }
        progress_advance(block->header.record_count);
    }
    ZSTD_freeDCtx(reader->decompressor);
    if (reader->file >= 0)
        close(reader->file);
    array_free(&reader->stored);
    array_free(&reader->raw);
    free(reader);
}

uint64_t stream_count_records(const struct stream *stream, uint32_t kinds)
{
    uint64_t count = 0;
    ARRAY_EACH (block, &stream->blocks)
        count += kind_if_wanted(stream, block, kinds) ? block->header.record_count : 0;
    return count;
}
