/* Reads chosen blocks of a stream on all cores. */
#include "tracefile/block_pass.h"

#include <unistd.h>

#include "base/compiler.h"

enum {
    LEAST_SHARED_RECORDS = 20000 /* fewer are read before a thread has started */
};

struct running {
    const struct block_pass *pass;
    struct block_readers *readers;
    int file;
    bool is_whole[MAX_WORK_SLOTS];
};

static void prepare(size_t job, size_t slot, void *user)
{
    struct running *running = user;
    const struct block_pass *pass = running->pass;
    struct stored_block *block = pass->blocks.items[job];
    struct block_reader *reader = &running->readers->by_slot[slot];
    size_t limit =
        pass->command_limit && block_is_of(pass->stream, block, COMMAND_KINDS) ? pass->command_limit : SIZE_MAX;
    running->is_whole[slot] = block_read(reader, pass->stream, running->file, block, limit,
                                         block_is_of(pass->stream, block, pass->tailed_kinds));
    if (pass->prepare)
        pass->prepare(reader, job, slot, pass->user);
}

static void finish(size_t job, size_t slot, void *user)
{
    const struct running *running = user;
    const struct block_pass *pass = running->pass;
    if (!running->is_whole[slot])
        stream_note_damage(pass->stream, pass->blocks.items[job]);
    if (pass->finish)
        pass->finish(&running->readers->by_slot[slot].columns, slot, pass->user);
}

void block_pass_run(struct block_pass *pass, struct block_readers *readers)
{
    if (!pass->blocks.count)
        return;
    uint64_t records = 0;
    ARRAY_EACH (block, &pass->blocks)
        records += (*block)->header.record_count;
    struct running running = {.pass = pass, .readers = readers, .file = stream_open_file(pass->stream)};
    ordered_work_run(
        &(struct ordered_work){pass->blocks.count, records < LEAST_SHARED_RECORDS, prepare, finish, &running});
    if (running.file >= 0)
        close(running.file);
    array_free(&pass->blocks);
}

void block_readers_free(struct block_readers *readers)
{
    for (size_t i = 0; i < MAX_WORK_SLOTS; i++)
        block_reader_free(&readers->by_slot[i]);
}
