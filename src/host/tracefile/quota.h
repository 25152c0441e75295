/* The room on disk that the streams of one run share. The last part of it is spare: once that is reached the quota is
 * full, and streams take no new spans, but can still store the ends of those that they hold. */
#ifndef TRACEFILE_QUOTA_H
#define TRACEFILE_QUOTA_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"

enum {
    /* Room is taken as file systems give it out, so the limit holds for `du` too. */
    QUOTA_PAGE_BYTES = 4096,
    QUOTA_MIN_BYTES = 8 * QUOTA_PAGE_BYTES,
};

struct quota {
    uint64_t spare_bytes;
    enum clock_source clock_source;
    _Atomic uint64_t free_bytes;
    atomic_bool is_full;
    /* Read these only through quota_filled_at(). */
    atomic_flag is_filling;
    struct clock_pair filled_at;
};

void quota_initialize(struct quota *quota, uint64_t bytes, enum clock_source clock_source);

/* Takes all of `bytes`, or nothing. Safe from any thread. */
bool quota_take(struct quota *quota, uint64_t bytes);

static inline bool quota_is_full(const struct quota *quota)
{
    return atomic_load_explicit(&quota->is_full, memory_order_relaxed);
}

/* NULL if it is not full. Safe from any thread. */
const struct clock_pair *quota_filled_at(const struct quota *quota);

#endif
