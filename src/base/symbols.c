/* A set of strings, each stored once. */
#include "base/symbols.h"

#include <stdlib.h>
#include <string.h>

struct symbol *symbols_intern(struct symbols *symbols, const char *text, size_t length)
{
    uint64_t hash = hash_bytes(text, length);
    struct symbol *first = map_get(&symbols->by_hash, hash);
    for (struct symbol *symbol = first; symbol; symbol = symbol->same_hash) {
        if (strncmp(symbol->text, text, length) == 0 && symbol->text[length] == '\0')
            return symbol;
    }

    struct symbol *symbol = calloc(1, sizeof *symbol + length + 1);
    if (!symbol)
        return NULL;
    symbol->same_hash = first;
    memcpy(symbol->text, text, length);
    if (!map_put(&symbols->by_hash, hash, symbol)) {
        free(symbol);
        return NULL;
    }
    return symbol;
}

static void free_chain(void *first)
{
    for (struct symbol *symbol = first, *next; symbol; symbol = next) {
        next = symbol->same_hash;
        free(symbol);
    }
}

void symbols_free(struct symbols *symbols)
{
    map_free(&symbols->by_hash, free_chain);
}
