/* From the message that a program gives a range to its name. */
#include "adapters/markers/messages.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

enum {
    MAX_UTF8_BYTES = 4
};

/* What PyTorch appends to an operator's name, in this order, with the characters of each value. */
static const struct {
    const char *label;
    const char *characters;
} operator_fields[] = {
    {", seq = ", "0123456789"},
    {", op_id = ", "0123456789"},
    {", sizes = [", "0123456789[], -"},
    {", input_op_ids = [", "0123456789[](), -"},
};

struct operator_call {
    size_t name_length;
    struct {
        const char *text; /* NULL if it is absent. A list lacks its first bracket */
        size_t length;
    } values[COUNT_OF(operator_fields)];
};

/* Whether `rest` is nothing but such fields. */
static bool read_fields(const char *rest, struct operator_call *call)
{
    for (size_t i = 0; i < COUNT_OF(operator_fields); i++) {
        size_t label_length = strlen(operator_fields[i].label);
        call->values[i].text = NULL;
        if (strncmp(rest, operator_fields[i].label, label_length) != 0)
            continue;
        rest += label_length;
        size_t length = strspn(rest, operator_fields[i].characters);
        while (length && (rest[length - 1] == ' ' || rest[length - 1] == ',')) /* the next label's */
            length--;
        if (!length)
            return false;
        call->values[i].text = rest;
        call->values[i].length = length;
        rest += length;
    }
    return !*rest;
}

/* False for any other message. */
static bool read_operator_call(const char *message, struct operator_call *call)
{
    for (const char *comma = strchr(message, ','); comma; comma = strchr(comma + 1, ',')) {
        call->name_length = (size_t)(comma - message);
        if (call->name_length && read_fields(comma, call))
            return true;
    }
    return false;
}

/* NULL if there is no memory. */
static char *make_room(struct name *name, size_t bytes)
{
    name->long_text = bytes > sizeof name->room ? malloc(bytes) : NULL;
    return bytes > sizeof name->room ? name->long_text : name->room;
}

static const char *cut_in_place(char *text)
{
    struct operator_call call;
    if (read_operator_call(text, &call))
        text[call.name_length] = '\0';
    return text;
}

const char *name_of_part(struct name *name, const char *message, size_t most_bytes)
{
    size_t length = message ? strnlen(message, most_bytes) : 0;
    char *text = make_room(name, length + 1);
    if (!text || !length)
        return "";
    *(char *)mempcpy(text, message, length) = '\0';
    return cut_in_place(text);
}

static NOINLINE const char *name_with_comma(struct name *name, const char *message)
{
    struct operator_call call;
    return read_operator_call(message, &call) ? name_of_part(name, message, call.name_length) : message;
}

const char *name_of_narrow(struct name *name, const char *message)
{
    name->long_text = NULL;
    if (!message)
        return "";
    return strchr(message, ',') ? name_with_comma(name, message) : message;
}

/* Not wcstombs(), which follows the program's locale. */
const char *name_of_wide(struct name *name, const wchar_t *message, size_t most_characters)
{
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t length = 0;
    while (message && length < most_characters && message[length])
        length++;
    char *text = make_room(name, length * MAX_UTF8_BYTES + 1);
    if (!text)
        return "";
    char *end = text;
    for (size_t i = 0; i < length; i++) {
        uint32_t character = MIN((uint32_t)message[i], 0x1FFFFFU);
        int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        *end++ = (char)(leads[more] | character >> 6 * more);
        while (more-- > 0)
            *end++ = (char)(0x80 | (character >> 6 * more & 0x3F));
    }
    *end = '\0';
    return cut_in_place(text);
}
