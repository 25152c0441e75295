/* Text from a traced program. */
#include "support/unicode.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "support/messages.h"

enum {
    MAX_ESCAPE_BYTES_PER_BYTE = 4
};

static const char ellipsis[] = "...";

size_t utf8_decode(const char *text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xE0) + (size_t)(bytes[0] >= 0xF0);
    uint32_t value = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *character = value;
    return length;
}

char *text_made_valid(const char *text)
{
    char *copy = must_have(malloc(strlen(text) * strlen(REPLACEMENT_CHARACTER) + 1));
    char *end = copy;
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        end = length ? mempcpy(end, text, length) : stpcpy(end, REPLACEMENT_CHARACTER);
        text += MAX(length, 1U);
    }
    *end = '\0';
    return copy;
}

/* Controls, line separators, and what reorders the text around it. */
static bool steers_terminal(uint32_t character)
{
    return character < ' ' || (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

static size_t columns_of(uint32_t character)
{
    int columns = wcwidth((wchar_t)character);
    return columns < 0 ? 1 : (size_t)columns;
}

/* Appends one character, and returns its width. */
static size_t append_printable(char **end, const char **text)
{
    uint32_t character;
    size_t length = utf8_decode(*text, &character);
    const char *from = *text;
    *text += MAX(length, 1U);
    if (length && !steers_terminal(character)) {
        *end = mempcpy(*end, from, length);
        return columns_of(character);
    }
    int written;
    if (character == '\n' || character == '\t')
        written = sprintf(*end, "\\%c", character == '\n' ? 'n' : 't');
    else
        written = sprintf(*end, length > 1 ? "\\u%04x" : "\\x%02x", character);
    *end += written;
    return (size_t)written;
}

char *text_for_terminal(const char *text, size_t max_columns)
{
    char *copy = must_have(malloc(strlen(text) * MAX_ESCAPE_BYTES_PER_BYTE + sizeof ellipsis));
    char *end = copy;
    char *cut = copy;
    size_t columns = 0;
    while (*text && columns <= max_columns) {
        columns += append_printable(&end, &text);
        if (columns <= max_columns - strlen(ellipsis))
            cut = end;
    }
    *end = '\0';
    if (columns > max_columns)
        memcpy(cut, ellipsis, sizeof ellipsis);
    return copy;
}

size_t text_columns(const char *text)
{
    size_t columns = 0;
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        text += MAX(length, 1U);
        columns += columns_of(character);
    }
    return columns;
}
