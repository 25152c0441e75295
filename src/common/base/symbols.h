/* A set of strings, each stored once. A zeroed one is empty. It takes no lock. */
#ifndef BASE_SYMBOLS_H
#define BASE_SYMBOLS_H

#include "base/arena.h"
#include "base/map.h"

struct symbol {
    uint32_t hash;
    uint32_t id; /* 0 in a new symbol, and the owner's to set */
    char text[];
};

struct symbols {
    struct symbol **slots;
    size_t capacity;
    size_t count;
    struct arena arena;
};

/* Finds or adds the `length` bytes at `text`, which hold no NUL. NULL if there is no memory. */
struct symbol *symbols_intern(struct symbols *symbols, const char *text, size_t length);

void symbols_free(struct symbols *symbols);

#endif
