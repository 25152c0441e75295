/* Lists in strings, names that are compared, and strings cut to fit. */
#include "base/text.h"

#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

enum {
    MAX_SPELLED_BYTES = 128,
    MIN_ABBREVIATION_BYTES = 4,
};

size_t string_copy_or_cut(char *destination, size_t room, const char *text)
{
    size_t length = strnlen(text, room);
    if (length < room) {
        memcpy(destination, text, length);
        destination[length] = '\0';
        return length;
    }
    length = room - sizeof CUT_MARK;
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    memcpy(destination, text, length);
    memcpy(destination + length, CUT_MARK, sizeof CUT_MARK);
    return length + strlen(CUT_MARK);
}

bool list_next(const char **cursor, char separator, const char **item, size_t *length)
{
    while (**cursor == separator)
        ++*cursor;
    *item = *cursor;
    *cursor = strchrnul(*cursor, separator);
    *length = (size_t)(*cursor - *item);
    return *length > 0;
}

const char *text_append(char **space, const char *text)
{
    char *copy = *space;
    *space = stpcpy(copy, text) + 1;
    return copy;
}

bool equals_ignoring_case(const char *left, const char *right)
{
    for (; *left && ascii_lower(*left) == ascii_lower(*right); left++)
        right++;
    return !*left && !*right;
}

size_t spelling_distance(const char *left, const char *right)
{
    size_t left_length = strlen(left);
    size_t right_length = strlen(right);
    if (left_length > MAX_SPELLED_BYTES || right_length > MAX_SPELLED_BYTES)
        return SIZE_MAX;
    size_t row[MAX_SPELLED_BYTES + 1];
    for (size_t j = 0; j <= right_length; j++)
        row[j] = j;
    for (size_t i = 0; i < left_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < right_length; j++) {
            size_t changed = diagonal + (ascii_lower(left[i]) != ascii_lower(right[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(changed, MIN(row[j], diagonal) + 1);
        }
    }
    bool is_abbreviation = left_length >= MIN_ABBREVIATION_BYTES && left_length < right_length && !row[left_length];
    return is_abbreviation ? MIN(row[right_length], 2U) : row[right_length];
}

static bool item_is(const char *item, size_t length, const char *name)
{
    const char *end = item + length;
    item += strspn(item, " \t");
    while (item < end && *name && ascii_lower(*item) == ascii_lower(*name)) {
        item++;
        name++;
    }
    return !*name && item + strspn(item, " \t") >= end;
}

bool list_has_name(const char *list, const char *name)
{
    const char *item;
    size_t length;
    while (list_next(&list, ',', &item, &length)) {
        if (item_is(item, length, name))
            return true;
    }
    return false;
}
