/* The rows of a CSV text, one at a time, from libcsv. */
#ifndef INPUTS_CSV_ROWS_H
#define INPUTS_CSV_ROWS_H

#include "base/array.h"

/* Set the first three, and leave the rest zero. */
struct csv_rows {
    const char *next;
    char separator;
    unsigned next_line;
    unsigned line;       /* where the latest row began */
    bool has_bad_quote;  /* in the latest row, which may so have swallowed others */
    ARRAY(char) text;    /* of its cells, each with a NUL */
    ARRAY(size_t) cells; /* their places in that */
};

/* Reads the next row with anything in it, without the blanks around its cells and the empty ones at its end. A line
 * that starts with '#' is passed over, whatever quotes it has. False at the end. */
bool csv_rows_next(struct csv_rows *rows);

/* It lasts until the next row. "" beyond the end of this one. */
const char *csv_rows_cell(const struct csv_rows *rows, size_t index);

void csv_rows_free(struct csv_rows *rows);

#endif
