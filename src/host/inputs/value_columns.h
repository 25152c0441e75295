/* The header of a file of values: its separator, and which column holds what. */
#ifndef INPUTS_VALUE_COLUMNS_H
#define INPUTS_VALUE_COLUMNS_H

#include "inputs/csv_rows.h"
#include "inputs/value_files.h"

#define NO_COLUMN SIZE_MAX

struct value_columns {
    size_t count;
    size_t name;
    size_t value;
    size_t labels[LABEL_COUNT]; /* all NO_COLUMN unless the file tells dispatches apart */
    size_t dimension_count;
    size_t dimensions[PITOT_MAX_DIMENSIONS];
    bool is_rocprofv3;
};

/* Leaves `rows` at the header, past any title above it. Says why if it fails. Needs csv_rows_free() either way. */
bool value_columns_find(struct value_columns *columns, struct csv_rows *rows, const char *path, const char *text);

#endif
