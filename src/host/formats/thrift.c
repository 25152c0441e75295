/* Writes Thrift's compact protocol. */
#include "formats/thrift.h"

enum {
    TYPE_BITS = 4,
    LONG_LIST = 15,
};

static void begin_field(struct thrift *thrift, unsigned field, enum thrift_type type)
{
    if (field == THRIFT_ITEM)
        return;
    bytes_add_number(thrift->bytes, (field - thrift->last_fields[thrift->depth]) << TYPE_BITS | type, 1);
    thrift->last_fields[thrift->depth] = field;
}

void thrift_i32(struct thrift *thrift, unsigned field, size_t number)
{
    begin_field(thrift, field, THRIFT_I32);
    bytes_add_zigzag(thrift->bytes, (int32_t)number);
}

void thrift_i64(struct thrift *thrift, unsigned field, uint64_t number)
{
    begin_field(thrift, field, THRIFT_I64);
    bytes_add_zigzag(thrift->bytes, (int64_t)number);
}

void thrift_binary(struct thrift *thrift, unsigned field, const void *bytes, size_t size)
{
    begin_field(thrift, field, THRIFT_BINARY);
    bytes_add_varint(thrift->bytes, size);
    bytes_add(thrift->bytes, bytes, size);
}

void thrift_text(struct thrift *thrift, unsigned field, const char *text)
{
    thrift_binary(thrift, field, text, strlen(text));
}

void thrift_list(struct thrift *thrift, unsigned field, enum thrift_type type, size_t count)
{
    begin_field(thrift, field, THRIFT_LIST);
    bytes_add_number(thrift->bytes, MIN(count, (size_t)LONG_LIST) << TYPE_BITS | type, 1);
    if (count >= LONG_LIST)
        bytes_add_varint(thrift->bytes, count);
}

void thrift_open(struct thrift *thrift, unsigned field)
{
    begin_field(thrift, field, THRIFT_STRUCT);
    thrift->last_fields[++thrift->depth] = 0;
}

void thrift_close(struct thrift *thrift)
{
    bytes_add_number(thrift->bytes, 0, 1);
    thrift->depth--;
}
