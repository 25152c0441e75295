/* What the index says of a block of spans. The writer and a reader that has no index both work it out here. */
#ifndef TRACEFILE_INDEX_H
#define TRACEFILE_INDEX_H

#include "base/compiler.h"
#include "model/records.h"

#define EMPTY_INDEX ((struct index_record){.first_ticks = UINT64_MAX})

static inline void index_add_span(struct index_record *entry, uint64_t status, uint64_t start_ticks, uint64_t end_ticks)
{
    entry->replacing_count += (status & STATUS_REPLACES) != 0;
    if (UNLIKELY((status & STATUS_STATE_MASK) == PITOT_STATE_OPEN)) {
        entry->open_count++;
        return;
    }
    entry->first_ticks = MIN(entry->first_ticks, start_ticks);
    entry->last_ticks = MAX(entry->last_ticks, MAX(start_ticks, end_ticks));
}

#endif
