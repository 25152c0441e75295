/* Names that are cut to fit, and can still be told apart. */
#include "support/labels.h"

#include <ctype.h>
#include <string.h>

#include "base/symbols.h"
#include "support/messages.h"

#define GAP "..."

enum {
    ESCAPE_ROOM = 6,
    MARK_ROOM = 5, /* for whatever marks an ordinary cut */
};

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* At most this much. */
static size_t room_for(unsigned char byte, enum label_medium medium)
{
    if (byte < ' ' || byte == 0x7F)
        return ESCAPE_ROOM;
    if (medium == LABELS_FOR_PAGE)
        return strchr("<>&", byte) ? ESCAPE_ROOM : strchr("\"\\", byte) ? 2 : 1;
    return continues_character((char)byte) ? 0 : byte >= 0xE0 ? 2 : 1;
}

/* How many of its bytes fit, in whole characters. */
static int bytes_within(const char *text, size_t room, enum label_medium medium)
{
    int length = 0;
    for (size_t used = 0; text[length] && (used += room_for((unsigned char)text[length], medium)) <= room;)
        length++;
    while (length > 0 && continues_character(text[length]))
        length--;
    return length;
}

static size_t common_bytes(const char *left, const char *right)
{
    size_t length = 0;
    while (left[length] && left[length] == right[length])
        length++;
    return length;
}

/* Its beginning, and the word in which it differs from its neighbour with what follows. */
static char *abbreviate(const char *name, size_t differs_at, size_t room, enum label_medium medium, const char *suffix)
{
    room -= strlen(suffix);
    size_t head_room = (room - 2 * strlen(GAP)) / 2;
    const char *rest = name + differs_at;
    for (size_t back = 0; rest > name && back < head_room / 2 && (isalnum((unsigned char)rest[-1]) || !*rest); back++)
        rest--;
    while (rest > name && continues_character(*rest))
        rest--;
    int head = bytes_within(name, head_room, medium);
    size_t rest_room = room - head_room - strlen(GAP);
    bool is_cut = rest[bytes_within(rest, rest_room, medium)] != '\0';
    return format_string("%.*s" GAP "%.*s%s%s", head, name,
                         bytes_within(rest, is_cut ? rest_room - strlen(GAP) : rest_room, medium), rest,
                         is_cut ? GAP : "", suffix);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void labels_add(struct labels *labels, const char *name)
{
    must(array_push(&labels->names, name));
}

static void drop_repeats(struct labels *labels)
{
    size_t count = 0;
    ARRAY_EACH (name, &labels->names) {
        if (!count || strcmp(labels->names.items[count - 1], *name) != 0)
            labels->names.items[count++] = *name;
    }
    labels->names.count = count;
}

void labels_fit(struct labels *labels, size_t room, enum label_medium medium)
{
    array_sort(&labels->names, compare_names);
    drop_repeats(labels);
    struct symbols used = {0};
    const char **names = labels->names.items;
    for (size_t i = 0; i < labels->names.count; i++) {
        size_t before = i ? common_bytes(names[i], names[i - 1]) : 0;
        size_t after = i + 1 < labels->names.count ? common_bytes(names[i], names[i + 1]) : 0;
        if (!names[i][bytes_within(names[i], room - MARK_ROOM, medium)] ||
            MAX(before, after) < (size_t)bytes_within(names[i], room - MARK_ROOM, medium))
            continue;
        char *label = abbreviate(names[i], MAX(before, after), room, medium, "");
        struct symbol *uses = must_have(symbols_intern(&used, label, strlen(label)));
        if (uses->id++) { /* it differs from others in several places */
            char *suffix = format_string(" #%u", uses->id);
            free(label);
            label = abbreviate(names[i], MAX(before, after), room, medium, suffix);
            free(suffix);
        }
        must(map_put(&labels->by_name, hash_bytes(names[i], strlen(names[i])), label));
    }
    symbols_free(&used);
}

const char *labels_get(const struct labels *labels, const char *name)
{
    const char *label = labels->by_name.count ? map_get(&labels->by_name, hash_bytes(name, strlen(name))) : NULL;
    return label ? label : name;
}

void labels_free(struct labels *labels)
{
    array_free(&labels->names);
    map_free(&labels->by_name, free);
}
