/* The JSON writer. */
#include "support/json.h"

#include <math.h>

#include "base/compiler.h"
#include "support/unicode.h"
#include "support/units.h"

enum {
    NUMBER_BYTES = 32
};

static void put_string(const struct json *json, const char *text)
{
    FILE *file = json->file;
    putc_unlocked('"', file);
    for (size_t written = 0; *text;) {
        if (json->max_text_bytes && written >= json->max_text_bytes) {
            fputs_unlocked("[cut]", file);
            break;
        }
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        if (!length) {
            fputs_unlocked(REPLACEMENT_CHARACTER, file);
            written += sizeof REPLACEMENT_CHARACTER - 1;
        } else if (character == '"' || character == '\\') {
            fprintf(file, "\\%c", *text);
            written += 2;
        } else if (character < ' ' || (character >= 0x7F && character <= 0x9F) ||
                   (character == '<' && json->is_in_page)) {
            fprintf(file, "\\u%04x", character);
            written += sizeof "\\u0000" - 1;
        } else {
            for (size_t i = 0; i < length; i++)
                putc_unlocked(text[i], file);
            written += length;
        }
        text += MAX(length, 1U);
    }
    putc_unlocked('"', file);
}

static void put_digits(FILE *file, uint64_t value, int minimum)
{
    char digits[NUMBER_BYTES];
    int count = 0;
    for (; value || count < minimum; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count > 0)
        putc_unlocked(digits[--count], file);
}

static void start_line(const struct json *json)
{
    putc_unlocked('\n', json->file);
    for (int i = 0; i < json->depth * 2; i++)
        putc_unlocked(' ', json->file);
}

static void start_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        putc_unlocked(',', json->file);
    if (json->depth > 0 && json->depth <= json->line_depth)
        start_line(json);
    if (key) {
        put_string(json, key);
        putc_unlocked(':', json->file);
    }
    json->needs_comma = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
    start_value(json, key);
    putc_unlocked(bracket, json->file);
    json->depth++;
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
    json->depth--;
    if (json->needs_comma && json->depth < json->line_depth)
        start_line(json);
    putc_unlocked(bracket, json->file);
    json->needs_comma = true;
    if (json->depth == 0)
        putc_unlocked('\n', json->file);
}

void json_null(struct json *json, const char *key)
{
    start_value(json, key);
    fputs_unlocked("null", json->file);
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (!text) {
        json_null(json, key);
        return;
    }
    start_value(json, key);
    put_string(json, text);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    start_value(json, key);
    if (value < 0)
        putc_unlocked('-', json->file);
    put_digits(json->file, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

void json_real(struct json *json, const char *key, double value)
{
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    start_value(json, key);
    fputs_unlocked(format_real(value).text, json->file);
}

void json_thousandths(struct json *json, const char *key, uint64_t thousandths)
{
    start_value(json, key);
    put_digits(json->file, thousandths / 1000, 1);
    putc_unlocked('.', json->file);
    put_digits(json->file, thousandths % 1000, 3);
}
