/* A Parquet file of one flat table: its row groups, and its footer. */
#ifndef FORMATS_PARQUET_FILE_H
#define FORMATS_PARQUET_FILE_H

#include <stdio.h>

#include "formats/parquet_pages.h"

/* Its owner sets the first three, and zeroes the rest. A failed write shows in ferror(). */
struct parquet_file {
    FILE *file;
    size_t column_count;
    struct parquet_column columns[MAX_COLUMNS];

    struct parquet_chunk chunks[MAX_COLUMNS]; /* of the open row group */
    uint64_t size;
    uint64_t row_count;
    size_t group_count;
    byte_list groups; /* as the footer describes them */
};

void parquet_begin(struct parquet_file *file);

/* Adds rows, as a piece for each column. */
void parquet_add(struct parquet_file *file, struct page_maker *maker, const struct parquet_piece *pieces);

/* Writes what is left, and frees its memory. */
void parquet_end(struct parquet_file *file, struct page_maker *maker);

#endif
