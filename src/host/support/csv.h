/* The CSV writer, to RFC 4180. */
#ifndef SUPPORT_CSV_H
#define SUPPORT_CSV_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct csv {
    FILE *file;
    bool is_terminal; /* then control characters are escaped */
    bool quotes_all_text;
    const char *line_end;
    bool needs_comma;
};

struct csv csv_begin(FILE *file);

/* NULL is an empty cell, and "" a quoted one. Text that a spreadsheet would run as a formula gets a leading '. */
void csv_cell(struct csv *csv, const char *text);

/* Never quoted. What is not finite is an empty cell. */
void csv_integer(struct csv *csv, int64_t value);
void csv_real(struct csv *csv, double value);
void csv_end_row(struct csv *csv);

#endif
