/* A trace as tables: their columns, described once, and their rows. docs/tables.md explains them. */
#ifndef VIEWS_TABLES_H
#define VIEWS_TABLES_H

#include "events/trace.h"

enum table_id {
    TABLE_PROCESSES,
    TABLE_CALLS,
    TABLE_CALL_ARGS,
    TABLE_DISPATCHES,
    TABLE_COPIES,
    TABLE_ALLOCATIONS,
    TABLE_RANGES,
    TABLE_COUNTERS,
    TABLE_LOSSES,
    TABLE_STACKS,
    TABLE_COUNT
};

#define TABLE_BIT(table) (UINT32_C(1) << (table))

enum {
    MAX_COLUMNS = 32
};

enum column_type {
    COLUMN_KEY, /* an integer that identifies the row */
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_TEXT,
};

struct column {
    const char *name;
    enum column_type type;
};

struct table_description {
    const char *name;
    const struct column *columns;
    size_t column_count;
};

extern const struct table_description trace_tables[TABLE_COUNT];

/* UNKNOWN, NaN and a NULL text are NULL. */
union cell {
    int64_t integer;
    double real;
    const char *text;
};

/* The cells are valid during the call. */
typedef void (*row_sink)(enum table_id table, const union cell *cells, void *user);

/* Gives the rows of the `wanted` tables, a mask of TABLE_BIT, and reads no more of the trace than they need. */
void tables_read(struct trace *trace, uint32_t wanted, row_sink sink, void *user);

#endif
