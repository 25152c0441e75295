/* A trace as the tables of the schema, in pieces that are stored by column. */
#ifndef VIEWS_TABLES_H
#define VIEWS_TABLES_H

#include "events/cells.h"

enum {
    MAX_COLUMNS = 64
};

typedef uint64_t column_set; /* a bit for each, in the table's order */

#define ALL_COLUMNS UINT64_MAX

struct table_columns {
    size_t count;
    const struct field *fields[MAX_COLUMNS];
};

struct table_columns table_columns(enum table_id table);

/* Some rows of a table. They are valid during the callback. Texts last as long as the trace, unless their field is
 * fleeting. */
struct rows {
    enum table_id table;
    size_t count;
    const union cell *columns[MAX_COLUMNS]; /* those that are not wanted may be NULL */
    const uint8_t *types;                   /* the field_type of each cell of a FIELD_ANY column */
};

typedef void (*rows_sink)(const struct rows *rows, void *user);

/* Gives the rows in the window, of the tables of which any column is wanted, and reads no more of the trace than they
 * need. The sink runs on any thread, but on one at a time and in an order that is always the same. */
void tables_read(struct trace *trace, const column_set wanted[TABLE_COUNT], rows_sink sink, void *user);

#endif
