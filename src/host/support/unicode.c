/* Text from a traced program. */
#include "support/unicode.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "support/messages.h"

enum {
    MAX_ESCAPE_BYTES_PER_BYTE = 4
};

static const char ellipsis[] = "...";

size_t utf8_decode(const char *text, uint32_t *character)
{
    *character = (unsigned char)*text;
    if (LIKELY(*character < 0x80))
        return 1;
    utf8proc_int32_t decoded;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &decoded);
    if (length < 0)
        return 0;
    *character = (uint32_t)decoded;
    return (size_t)length;
}

size_t utf8_valid_length(const char *text)
{
    size_t valid = 0;
    uint32_t character;
    for (size_t length; text[valid] && (length = utf8_decode(text + valid, &character));)
        valid += length;
    return valid;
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
    return (size_t)utf8proc_charwidth((utf8proc_int32_t)character);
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
