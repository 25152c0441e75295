/* The rows of a CSV text. */
#include "inputs/csv_rows.h"

#include <csv.h>
#include <string.h>

#include "inputs/text_file.h"
#include "support/messages.h"

struct parsing {
    struct csv_rows *rows;
    bool has_ended;
};

static void take_cell(void *cell, size_t length, void *user)
{
    struct csv_rows *rows = ((struct parsing *)user)->rows;
    must(array_reserve(&rows->text, rows->text.count + length + 1));
    char *copy = memcpy(rows->text.items + rows->text.count, cell, length + 1);
    must(array_push(&rows->cells, (size_t)(trim(copy) - rows->text.items)));
    rows->text.count += length + 1;
}

static void end_row(int terminator, void *user)
{
    (void)terminator;
    ((struct parsing *)user)->has_ended = true;
}

static size_t line_length(const char *text)
{
    size_t length = (size_t)(strchrnul(text, '\n') - text);
    return length + (text[length] != '\0');
}

/* Gives the parser a line at a time, until it has a row. */
static void parse_row(struct csv_rows *rows, const char *start, unsigned char options)
{
    struct csv_parser parser;
    must(csv_init(&parser, options | CSV_APPEND_NULL | CSV_REPALL_NL | CSV_STRICT_FINI) == 0);
    csv_set_delim(&parser, (unsigned char)rows->separator);
    struct parsing parsing = {rows, false};
    rows->cells.count = rows->text.count = 0;
    rows->next = start;
    for (rows->next_line = rows->line; *rows->next && !parsing.has_ended && !csv_error(&parser); rows->next_line++) {
        size_t length = line_length(rows->next);
        csv_parse(&parser, rows->next, length, take_cell, end_row, &parsing);
        rows->next += length;
    }
    must(csv_error(&parser) != CSV_ENOMEM);
    rows->has_bad_quote = csv_error(&parser) || csv_fini(&parser, take_cell, end_row, &parsing) != 0;
    csv_free(&parser);
}

bool csv_rows_next(struct csv_rows *rows)
{
    while (*rows->next) {
        const char *start = rows->next;
        rows->line = rows->next_line;
        if (start[strspn(start, " ")] == '#') {
            rows->next += line_length(start);
            rows->next_line++;
            continue;
        }
        /* A stray quote, as in 5", does no harm within a line. A row of several lines must keep to the rules. */
        parse_row(rows, start, 0);
        if (rows->next_line > rows->line + 1)
            parse_row(rows, start, CSV_STRICT);
        while (rows->cells.count && !*csv_rows_cell(rows, rows->cells.count - 1))
            rows->cells.count--;
        if (rows->cells.count || rows->has_bad_quote)
            return true;
    }
    return false;
}

const char *csv_rows_cell(const struct csv_rows *rows, size_t index)
{
    return index < rows->cells.count ? rows->text.items + rows->cells.items[index] : "";
}

void csv_rows_free(struct csv_rows *rows)
{
    array_free(&rows->text);
    array_free(&rows->cells);
}
