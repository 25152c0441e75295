/* The table printer, for terminals. Columns are as wide as their cells; a long table is printed in batches, so its
 * memory stays bounded, and its columns may widen on the way. */
#ifndef SUPPORT_TABLE_H
#define SUPPORT_TABLE_H

#include <stdio.h>

#include "base/array.h"

enum alignment {
    ALIGN_LEFT,
    ALIGN_RIGHT,
};

struct table_cell {
    char *text;
    enum alignment alignment;
};

struct table {
    FILE *file;
    size_t column_count;
    size_t max_cell_columns;
    size_t *widths;
    ARRAY(struct table_cell) cells;
};

struct table table_begin(FILE *file, size_t column_count, size_t max_cell_columns);

/* Cells go row by row. Any text is safe. */
void table_add(struct table *table, const char *text, enum alignment alignment);
void table_end(struct table *table);

/* The width of the terminal, or `otherwise` if the file is none. */
size_t terminal_columns(FILE *file, size_t otherwise);

#endif
