/* From places in a program's files to functions and source lines. All threads share what has been looked up, so a place
 * costs its time once, however many stacks, processes and runs it is in. */
#ifndef SYMBOLS_SYMBOLIZER_H
#define SYMBOLS_SYMBOLIZER_H

#include "base/map.h"
#include "symbols/frames.h"

/* A zeroed one is ready, and belongs to one thread. */
struct symbolizer {
    struct map files; /* those that it uses, by the hash of their path */
};

/* If the name ends in a place, as base/code_place.h has it, a copy for free() with that described. Else NULL. */
char *symbolizer_resolve_name(struct symbolizer *symbolizer, const char *name);

/* As find_frames() has them. They last as long as the process. */
const source_frames *symbolizer_look_up(struct symbolizer *symbolizer, const char *path, uint64_t offset);

void symbolizer_free(struct symbolizer *symbolizer);

/* These two are safe from any thread. In haste, a place that is not known yet is given as a file and an offset. */
void symbols_set_haste(bool is_hasty);
uint64_t symbols_count_lookups(void);

#endif
