/* From the message that a program gives a range to its name and its attributes. */
#include "adapters/markers/messages.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    MAX_UTF8_BYTES = 4,
    MAX_INTEGER_DIGITS = 18, /* any so many fit */
};

/* What PyTorch appends to an operator's name, in this order, with the characters of each value. */
static const struct {
    const char *name;
    const char *label;
    const char *characters;
} operator_fields[] = {
    {"seq", ", seq = ", "0123456789"},
    {"op_id", ", op_id = ", "0123456789"},
    {"sizes", ", sizes = [", "0123456789[], -"},
    {"input_op_ids", ", input_op_ids = [", "0123456789[](), -"},
};

static_assert(COUNT_OF(operator_fields) <= MAX_MESSAGE_ATTRIBUTES, "a name holds an attribute for each");

struct operator_call {
    size_t name_length;
    struct {
        size_t offset; /* in the message. A list lacks its first bracket */
        size_t length; /* 0 if it is absent */
    } values[COUNT_OF(operator_fields)];
};

/* Whether nothing but such fields follows the call's name. */
static bool read_fields(const char *message, struct operator_call *call)
{
    const char *rest = message + call->name_length;
    for (size_t i = 0; i < COUNT_OF(operator_fields); i++) {
        size_t label_length = strlen(operator_fields[i].label);
        call->values[i].length = 0;
        if (strncmp(rest, operator_fields[i].label, label_length) != 0)
            continue;
        rest += label_length;
        size_t length = strspn(rest, operator_fields[i].characters);
        while (length && (rest[length - 1] == ' ' || rest[length - 1] == ',')) /* the next label's */
            length--;
        if (!length)
            return false;
        call->values[i].offset = (size_t)(rest - message);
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
        if (call->name_length && read_fields(message, call))
            return true;
    }
    return false;
}

/* NULL if there is no memory. */
static char *make_room(struct name *name, size_t bytes)
{
    name->attribute_count = 0;
    name->long_text = bytes > sizeof name->room ? malloc(bytes) : NULL;
    return bytes > sizeof name->room ? name->long_text : name->room;
}

/* Ends the value where it lies. A list is given as text, with its first bracket. */
static pitot_attribute cut_value(const char *field, char *value, size_t length)
{
    value[length] = '\0';
    bool is_list = value[-1] == '[';
    if (is_list || length > MAX_INTEGER_DIGITS)
        return (pitot_attribute){field, PITOT_TYPE_STRING, .text = value - is_list};
    int64_t number = 0;
    for (size_t i = 0; i < length; i++)
        number = number * 10 + (value[i] - '0');
    return (pitot_attribute){field, PITOT_TYPE_SIGNED, .integer = number};
}

/* `text` is a copy of the message in which the call was found. */
static const char *cut_call(struct name *name, char *text, const struct operator_call *call)
{
    text[call->name_length] = '\0';
    for (size_t i = 0; i < COUNT_OF(operator_fields); i++) {
        if (call->values[i].length)
            name->attributes[name->attribute_count++] =
                cut_value(operator_fields[i].name, text + call->values[i].offset, call->values[i].length);
    }
    return text;
}

static const char *cut_in_place(struct name *name, char *text)
{
    struct operator_call call;
    return read_operator_call(text, &call) ? cut_call(name, text, &call) : text;
}

const char *name_of_part(struct name *name, const char *message, size_t most_bytes)
{
    size_t length = message ? strnlen(message, most_bytes) : 0;
    char *text = make_room(name, length + 1);
    if (!text || !length)
        return "";
    *(char *)mempcpy(text, message, length) = '\0';
    return cut_in_place(name, text);
}

static NOINLINE const char *name_with_comma(struct name *name, const char *message)
{
    struct operator_call call;
    if (!read_operator_call(message, &call))
        return message;
    size_t bytes = strlen(message) + 1;
    char *text = make_room(name, bytes);
    return text ? cut_call(name, memcpy(text, message, bytes), &call) : "";
}

const char *name_of_narrow(struct name *name, const char *message)
{
    name_clear(name);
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
    return cut_in_place(name, text);
}
