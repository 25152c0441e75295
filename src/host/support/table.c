/* The table printer. */
#include "support/table.h"

#include <sys/ioctl.h>

#include "support/messages.h"
#include "support/unicode.h"

enum {
    ROWS_PER_BATCH = 4096,
    GAP_COLUMNS = 2,
};

struct table table_begin(FILE *file, size_t column_count, size_t max_cell_columns)
{
    return (struct table){
        .file = file,
        .column_count = column_count,
        .max_cell_columns = max_cell_columns,
        .widths = must_have(calloc(column_count, sizeof(size_t))),
    };
}

static void print_batch(struct table *table)
{
    size_t blanks = 0; /* owed, and printed only before more text */
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct table_cell *cell = &table->cells.items[i];
        size_t column = i % table->column_count;
        size_t padding = table->widths[column] - text_columns(cell->text);
        blanks += cell->alignment == ALIGN_RIGHT ? padding : 0;
        if (*cell->text) {
            fprintf(table->file, "%*s%s", (int)blanks, "", cell->text);
            blanks = 0;
        }
        blanks += GAP_COLUMNS + (cell->alignment == ALIGN_LEFT ? padding : 0);
        if (column + 1 == table->column_count) {
            fputc('\n', table->file);
            blanks = 0;
        }
        free(cell->text);
    }
    table->cells.count = 0;
}

void table_add(struct table *table, const char *text, enum alignment alignment)
{
    struct table_cell cell = {text_for_terminal(text, table->max_cell_columns), alignment};
    size_t *width = &table->widths[table->cells.count % table->column_count];
    *width = MAX(*width, text_columns(cell.text));
    must(array_push(&table->cells, cell));
    if (table->cells.count == ROWS_PER_BATCH * table->column_count)
        print_batch(table);
}

void table_end(struct table *table)
{
    print_batch(table);
    array_free(&table->cells);
    free(table->widths);
}

size_t terminal_columns(FILE *file, size_t otherwise)
{
    struct winsize size;
    return ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : otherwise;
}
