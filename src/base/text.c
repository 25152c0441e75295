/* Lists in strings, and strings cut to fit. */
#include "base/text.h"

#include <string.h>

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

/* Not tolower(), which follows the locale of the traced program. */
static int ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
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
