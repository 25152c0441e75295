/* Fuzzes the trace reader and all that is built on it. An input that starts as a stream does is taken for one. Any
 * other is a byte that picks the reader, and then pieces, which are stored with the right checksums. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "pieces.h"
#include "readers.h"
#include "scratch.h"
#include "support/messages.h"
#include "target.h"
#include "tracefile/format.h"
#include "tracefile/writer.h"

/* An action below RECORD_KIND_COUNT is a record: its fields, `small` values, and its text. */
enum {
    ACTION_NEXT_STREAM = 0x40,
    ACTION_FLUSH,
    ACTION_BLOCK, /* `large` coded records of the kind `small`, at the stream's end */
    ACTION_BYTES, /* as they are, at the stream's end */
};

enum {
    MAX_STREAMS = 8
};

static int open_stream_file(int directory, unsigned number)
{
    char *name = format_string("%u" STREAM_SUFFIX, number);
    int file = openat(directory, name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    REQUIRE(file >= 0);
    free(name);
    return file;
}

static void append_bytes(int file, const void *bytes, size_t size)
{
    REQUIRE(write(file, bytes, size) == (ssize_t)size);
}

/* The corpus has these kinds by these numbers. The others follow. */
static enum record_kind kind_of_action(size_t action)
{
    static const enum record_kind first_kinds[] = {
        RECORD_LAYOUT,   RECORD_PROCESS, RECORD_ENDING,     RECORD_LOSS,      RECORD_WARNING, RECORD_CLOCK,
        RECORD_STRING,   RECORD_THREAD,  RECORD_RUNTIME,    RECORD_OPERATION, RECORD_DEVICE,  RECORD_METRIC,
        RECORD_REQUEST,  RECORD_COUNTER, RECORD_COUNTS,     RECORD_PAUSE,     RECORD_QUEUE,   RECORD_CALL,
        RECORD_DISPATCH, RECORD_COPY,    RECORD_ALLOCATION, RECORD_RANGE,
    };
    kind_set others = KIND_BIT(RECORD_KIND_COUNT) - 1;
    for (size_t i = 0; i < action; i++)
        others &= i < COUNT_OF(first_kinds) ? ~KIND_BIT(first_kinds[i]) : others - 1;
    return action < COUNT_OF(first_kinds) ? first_kinds[action] : (enum record_kind)__builtin_ctzll(others);
}

static void append_record(struct stream_writer *writer, struct piece piece)
{
    uint64_t fields[RECORD_MAX_FIELDS];
    uint64_t values[RECORD_MAX_VALUES];
    char text[RECORD_MAX_TEXT_BYTES];
    struct record record = {
        kind_of_action(piece.tag.action), piece.tag.small % (RECORD_MAX_VALUES + 1U), 0, fields, values, text};
    piece_take(&piece, fields, kind_schemas[record.kind].struct_words * sizeof *fields);
    piece_take(&piece, values, record.value_count * sizeof *values);
    record.text_bytes = (uint32_t)MIN(piece.size, sizeof text);
    piece_take(&piece, text, record.text_bytes);
    if (record.text_bytes)
        text[record.text_bytes - 1] = '\0';
    stream_append(writer, &record);
}

static void append_block(int file, struct piece piece)
{
    size_t room = ZSTD_compressBound(piece.size);
    void *frame = must_have(malloc(room));
    size_t stored_bytes = ZSTD_compress(frame, room, piece.body, piece.size, 1);
    REQUIRE(!ZSTD_isError(stored_bytes));
    struct block_header header = {"", piece.tag.small, piece.tag.large, (uint32_t)piece.size, (uint32_t)stored_bytes,
                                  0};
    memcpy(header.magic, BLOCK_MAGIC, sizeof header.magic);
    header.check = block_header_check(&header);
    append_bytes(file, &header, sizeof header);
    append_bytes(file, frame, stored_bytes);
    free(frame);
}

/* Returns where the next stream's pieces begin. */
static const uint8_t *write_stream(int directory, unsigned number, const uint8_t *start, const uint8_t *end)
{
    struct stream_writer *writer = must_have(stream_create(directory, "", &(unsigned){number}));
    const uint8_t *next = start;
    struct piece piece;
    while (piece_next(&next, end, &piece) && piece.tag.action != ACTION_NEXT_STREAM) {
        if (piece.tag.action < RECORD_KIND_COUNT)
            append_record(writer, piece);
        else if (piece.tag.action == ACTION_FLUSH)
            stream_flush(writer);
    }
    /* The ending is the input's to give, or to leave out. */
    stream_flush(writer);
    int file = open_stream_file(directory, number);
    off_t size = lseek(file, 0, SEEK_END);
    REQUIRE(stream_close(writer, &(struct ending_record){0}).error == 0 && ftruncate(file, size) == 0);

    while (piece_next(&start, next, &piece)) {
        if (piece.tag.action == ACTION_BLOCK)
            append_block(file, piece);
        else if (piece.tag.action == ACTION_BYTES)
            append_bytes(file, piece.body, piece.size);
    }
    close(file);
    return next;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int directory = scratch_empty();
    if (size < strlen(STREAM_MAGIC) || memcmp(data, STREAM_MAGIC, strlen(STREAM_MAGIC)) == 0) {
        int file = open_stream_file(directory, 0);
        append_bytes(file, data, size);
        close(file);
    } else {
        const uint8_t *next = data;
        for (unsigned number = 0; number < MAX_STREAMS && next < data + size; number++) {
            const uint8_t *start = next;
            next = write_stream(directory, number, start, data + size);
            next = next > start ? next : data + size;
        }
    }
    readers_run(scratch_path(), size ? data[0] : 0);
    return 0;
}
