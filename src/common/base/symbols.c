/* A set of strings, each stored once. A program may have millions, so a slot is only a pointer: half of what the hash
 * map would take. */
#include "base/symbols.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 16
};

static size_t find_free_slot(struct symbol *const *slots, size_t capacity, uint32_t hash)
{
    size_t index = hash & (capacity - 1);
    while (slots[index])
        index = (index + 1) & (capacity - 1);
    return index;
}

static bool grow(struct symbols *symbols)
{
    size_t capacity = symbols->capacity ? 2 * symbols->capacity : FIRST_CAPACITY;
    struct symbol **slots = calloc(capacity, sizeof(struct symbol *));
    if (!slots)
        return false;
    for (size_t i = 0; i < symbols->capacity; i++) {
        if (symbols->slots[i])
            slots[find_free_slot(slots, capacity, symbols->slots[i]->hash)] = symbols->slots[i];
    }
    free(symbols->slots);
    symbols->slots = slots;
    symbols->capacity = capacity;
    return true;
}

struct symbol *symbols_intern(struct symbols *symbols, const char *text, size_t length)
{
    if (!symbols->capacity && !grow(symbols))
        return NULL;
    uint32_t hash = (uint32_t)(hash_bytes(text, length) * GOLDEN_RATIO_64 >> 32);
    size_t index = hash & (symbols->capacity - 1);
    for (struct symbol *symbol; (symbol = symbols->slots[index]); index = (index + 1) & (symbols->capacity - 1)) {
        if (symbol->hash == hash && strncmp(symbol->text, text, length) == 0 && symbol->text[length] == '\0')
            return symbol;
    }

    if (2 * symbols->count >= symbols->capacity) { /* only now: a look-up may lie inside what is being timed */
        if (!grow(symbols))
            return NULL;
        index = find_free_slot(symbols->slots, symbols->capacity, hash);
    }
    struct symbol *symbol = arena_take(&symbols->arena, sizeof *symbol + length + 1);
    if (!symbol)
        return NULL;
    symbol->hash = hash;
    memcpy(symbol->text, text, length);
    symbols->count++;
    return symbols->slots[index] = symbol;
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->slots);
    arena_free(&symbols->arena);
    *symbols = (struct symbols){0};
}
