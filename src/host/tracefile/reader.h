/* Reading one stream of a trace. It trusts nothing in the file, reads every intact block, and keeps no file open. */
#ifndef TRACEFILE_READER_H
#define TRACEFILE_READER_H

#include "base/array.h"
#include "tracefile/format.h"

/* A kind as the stream describes it. Kinds and fields are matched to ours by name. */
struct stored_kind {
    enum record_kind kind;
    struct kind_layout layout;
    bool is_same_as_ours;
    int8_t stored_field[RECORD_MAX_FIELDS]; /* for each of our fields; -1 if the stream lacks it, and then it is 0 */
};

struct stored_block {
    uint64_t offset; /* of the frame */
    struct block_header header;
    bool is_damaged;
};

struct stream {
    char *path;
    uint32_t version;
    bool is_live; /* still being written; it is read as far as it went when it was opened */
    bool is_cut;
    uint64_t damaged_parts; /* found so far: a block is checked only when it is read */
    ARRAY(struct stored_block) blocks;
    struct stored_kind *kinds[MAX_STORED_KINDS]; /* NULL for those that we do not know */
};

enum stream_status {
    STREAM_OK,
    STREAM_UNREADABLE, /* see errno */
    STREAM_FOREIGN,
    STREAM_TOO_NEW,
};

/* Needs stream_free() whatever it returns. */
enum stream_status stream_open(struct stream *stream, const char *path);
void stream_free(struct stream *stream);

typedef void (*record_visitor)(const struct record *record, void *user);

/* Visits the records of the `kinds`, a mask of KIND_BIT, in file order. Others are not even decompressed. Advances
 * the progress line by the records read. */
void stream_read(struct stream *stream, uint32_t kinds, record_visitor visit, void *user);

/* The same, but only the first `per_block` records of each block. */
void stream_sample(struct stream *stream, uint32_t kinds, uint32_t per_block, record_visitor visit, void *user);

uint64_t stream_count_records(const struct stream *stream, uint32_t kinds);

/* Whether some process holds the writer's lock on the file. */
bool stream_is_live(const char *path);

#endif
