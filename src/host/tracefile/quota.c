/* The room on disk that the streams of one run share. */
#include "tracefile/quota.h"

#include "base/compiler.h"

enum {
    SPARE_SHARE = 8,
    MIN_SPARE_BYTES = 2 * QUOTA_PAGE_BYTES,
    MAX_SPARE_BYTES = 8 << 20,
};

void quota_initialize(struct quota *quota, uint64_t bytes, enum clock_source clock_source)
{
    uint64_t spare_bytes = MAX(bytes / SPARE_SHARE, (uint64_t)MIN_SPARE_BYTES);
    *quota = (struct quota){
        .spare_bytes = MIN(spare_bytes, (uint64_t)MAX_SPARE_BYTES),
        .clock_source = clock_source,
        .free_bytes = bytes,
        .is_filling = ATOMIC_FLAG_INIT,
    };
}

bool quota_take(struct quota *quota, uint64_t bytes)
{
    uint64_t before = atomic_load(&quota->free_bytes);
    while (before >= bytes && !atomic_compare_exchange_weak(&quota->free_bytes, &before, before - bytes))
        continue;
    if (before < bytes + quota->spare_bytes && !atomic_flag_test_and_set(&quota->is_filling)) {
        quota->filled_at = clock_read_pair(quota->clock_source);
        atomic_store(&quota->is_full, true);
    }
    return before >= bytes;
}

const struct clock_pair *quota_filled_at(const struct quota *quota)
{
    return atomic_load(&quota->is_full) ? &quota->filled_at : NULL;
}
