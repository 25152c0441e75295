/* Bytes that are put together in memory, with numbers in little-endian order. */
#ifndef FORMATS_BYTES_H
#define FORMATS_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "support/messages.h"

typedef ARRAY(uint8_t) byte_list;

/* Room for so many more. Whoever fills it adds to the count. */
static inline uint8_t *bytes_room(byte_list *bytes, size_t size)
{
    must(array_reserve(bytes, bytes->count + size));
    return bytes->items + bytes->count;
}

static inline void bytes_add(byte_list *bytes, const void *more, size_t size)
{
    if (size)
        memcpy(bytes_room(bytes, size), more, size);
    bytes->count += size;
}

/* Its lowest `size` bytes. */
static inline void bytes_add_number(byte_list *bytes, uint64_t number, size_t size)
{
    number = htole64(number);
    bytes_add(bytes, &number, size);
}

/* Seven bits in a byte, whose eighth says that another follows. */
static inline void bytes_add_varint(byte_list *bytes, uint64_t number)
{
    for (; number > INT8_MAX; number >>= 7)
        bytes_add_number(bytes, number | 0x80, 1);
    bytes_add_number(bytes, number, 1);
}

/* A varint with the sign in its lowest bit. */
static inline void bytes_add_zigzag(byte_list *bytes, int64_t number)
{
    bytes_add_varint(bytes, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

#endif
