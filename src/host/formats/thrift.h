/* Writes Thrift's compact protocol, as far as Parquet's headers and footers need it. */
#ifndef FORMATS_THRIFT_H
#define FORMATS_THRIFT_H

#include "formats/bytes.h"

enum thrift_type {
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
};

enum {
    THRIFT_ITEM = 0, /* in place of a field's number: an item of a list, or the outermost struct */
    THRIFT_MAX_DEPTH = 8,
};

struct thrift {
    byte_list *bytes;
    size_t depth;
    unsigned last_fields[THRIFT_MAX_DEPTH];
};

/* A struct's fields come in the order of their numbers, which are at most 15 apart. */
void thrift_i32(struct thrift *thrift, unsigned field, size_t number);
void thrift_i64(struct thrift *thrift, unsigned field, uint64_t number);
void thrift_binary(struct thrift *thrift, unsigned field, const void *bytes, size_t size);
void thrift_text(struct thrift *thrift, unsigned field, const char *text);

/* Its items follow, and it needs no closing. */
void thrift_list(struct thrift *thrift, unsigned field, enum thrift_type type, size_t count);

void thrift_open(struct thrift *thrift, unsigned field);
void thrift_close(struct thrift *thrift);

#endif
