/* A text file as people save it. */
#include "inputs/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "support/messages.h"
#include "support/unicode.h"

#define NO_BREAK_SPACE "\xC2\xA0"
#define END_OF_FILE_MARK '\x1A'

enum {
    READ_BYTES = 1 << 16,
    MAX_UTF8_GROWTH = 2,
};

typedef ARRAY(char) bytes;

/* There is a NUL after them. */
static bool read_bytes(const char *path, size_t max_bytes, bytes *content)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail("cannot read '%s': %s", path, strerror(errno));
    size_t got;
    do {
        must(array_reserve(content, content->count + READ_BYTES + 1));
        got = fread(content->items + content->count, 1, READ_BYTES, file);
        content->count += got;
    } while (got == READ_BYTES && content->count <= max_bytes);
    content->items[content->count] = '\0';
    bool is_read = !ferror(file) || fail("cannot read '%s': %s", path, strerror(errno));
    fclose(file);
    return is_read && (content->count <= max_bytes ||
                       fail("%s: the file is larger than the limit of %zu MiB", path, max_bytes >> 20));
}

static bool has_utf16_mark(const bytes *content)
{
    return strncmp(content->items, "\xFF\xFE", 2) == 0 || strncmp(content->items, "\xFE\xFF", 2) == 0;
}

/* Of the byte at `offset`, with any kind of line end. */
static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return line;
}

static bool convert_utf16(const char *path, bytes *content)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return fail("%s: the C library cannot read UTF-16 here; save the file as UTF-8", path);
    bytes converted = {0};
    size_t room = content->count * MAX_UTF8_GROWTH;
    converted.items = must_have(malloc(converted.capacity = room + 1));
    char *from = content->items;
    char *to = converted.items;
    bool is_converted = iconv(converter, &from, &content->count, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *to = '\0';
    converted.count = (size_t)(to - converted.items);
    array_free(content);
    *content = converted;
    return is_converted || fail("%s:%zu: this is no valid UTF-16; save the file as UTF-8", path,
                                line_at(content->items, content->count));
}

static bool check_utf8(const char *path, const bytes *content)
{
    size_t valid = utf8_valid_length(content->items);
    if (valid == content->count)
        return true;
    size_t line = line_at(content->items, valid);
    if (!content->items[valid])
        return fail("%s:%zu: this is no text file, or UTF-16 without a byte order mark; save it as UTF-8", path, line);
    return fail("%s:%zu: the byte 0x%02X is not UTF-8; save the file as UTF-8, or convert it, as with 'iconv -f "
                "WINDOWS-1252 -t UTF-8'",
                path, line, (unsigned char)content->items[valid]);
}

static void normalize(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from == BYTE_ORDER_MARK[0] && strncmp(from, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
            from += strlen(BYTE_ORDER_MARK) - 1;
        } else if (*from == NO_BREAK_SPACE[0] && from[1] == NO_BREAK_SPACE[1]) {
            *to++ = ' ';
            from++;
        } else if (*from == '\r') {
            *to++ = '\n';
            from += from[1] == '\n';
        } else if (*from != END_OF_FILE_MARK || from[1]) {
            *to++ = *from;
        }
    }
    *to = '\0';
}

char *text_file_read(const char *path, size_t max_bytes)
{
    bytes content = {must_have(calloc(1, 1)), .capacity = 1};
    bool is_read = read_bytes(path, max_bytes, &content) &&
                   (!has_utf16_mark(&content) || convert_utf16(path, &content)) && check_utf8(path, &content);
    if (is_read)
        normalize(content.items);
    else
        array_free(&content);
    return content.items;
}

char *trim(char *text)
{
    text += strspn(text, " \t\n");
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\n", text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}
