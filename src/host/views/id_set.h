/* A set of ids. Those of a process lie close together, so each takes about a bit. A zeroed one is empty. */
#ifndef VIEWS_ID_SET_H
#define VIEWS_ID_SET_H

#include "base/map.h"
#include "support/messages.h"

enum {
    IDS_PER_WORD = 64,
    IDS_PER_PAGE = 4096,
};

struct id_set {
    struct map pages; /* of bits, by id / IDS_PER_PAGE */
};

static inline bool id_set_has(const struct id_set *set, uint64_t id)
{
    const uint64_t *page = map_get(&set->pages, id / IDS_PER_PAGE);
    return page && (page[id % IDS_PER_PAGE / IDS_PER_WORD] >> id % IDS_PER_WORD & 1);
}

/* Returns whether it is new. */
static inline bool id_set_add(struct id_set *set, uint64_t id)
{
    uint64_t *page = map_get(&set->pages, id / IDS_PER_PAGE);
    if (UNLIKELY(!page)) {
        page = must_have(calloc(IDS_PER_PAGE / IDS_PER_WORD, sizeof *page));
        must(map_put(&set->pages, id / IDS_PER_PAGE, page));
    }
    uint64_t *word = &page[id % IDS_PER_PAGE / IDS_PER_WORD];
    uint64_t before = *word;
    *word |= UINT64_C(1) << id % IDS_PER_WORD;
    return *word != before;
}

static inline void id_set_free(struct id_set *set)
{
    map_free(&set->pages, free);
}

#endif
