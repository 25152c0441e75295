/* Reads chosen blocks of a stream on all cores. */
#ifndef TRACEFILE_BLOCK_PASS_H
#define TRACEFILE_BLOCK_PASS_H

#include "support/ordered_work.h"
#include "tracefile/reader.h"

typedef ARRAY(struct stored_block *) block_list;

/* Their memory serves pass after pass. A zeroed one is ready. */
struct block_readers {
    struct block_reader by_slot[MAX_WORK_SLOTS];
};

/* The two callbacks are as those of ordered work, with a block's place in the list as the job. Either may be NULL. */
struct block_pass {
    struct stream *stream;
    block_list blocks;
    size_t command_limit; /* how many records to read of a block of commands; 0 for all */
    kind_set tailed_kinds;
    void (*prepare)(struct block_reader *reader, size_t job, size_t slot, void *user);
    void (*finish)(const struct columns *columns, size_t slot, void *user);
    void *user;
};

/* Notes any damage in the stream, and frees the list. */
void block_pass_run(struct block_pass *pass, struct block_readers *readers);

void block_readers_free(struct block_readers *readers);

#endif
