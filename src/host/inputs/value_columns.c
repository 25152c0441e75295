/* The header of a file of values. */
#include "inputs/value_columns.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "support/messages.h"

#define DIMENSION_PREFIX "DIMENSION_"
#define SEPARATORS ",;\t|"

enum {
    MAX_TITLE_ROWS = 100,
};

static const char *const label_headings[LABEL_COUNT] = {"Process_Id", "Dispatch_Id", "Kernel_Name"};

/* "Counter name" is "Counter_Name" too. */
static bool is_heading(const char *cell, const char *heading)
{
    for (; *cell && *heading; cell++, heading++) {
        if (ascii_lower(*cell) != ascii_lower(*heading) && (*heading != '_' || !strchr(" -\n", *cell)))
            return false;
    }
    return *cell == *heading;
}

/* From the column `first` on. */
static size_t find_column(const struct csv_rows *rows, const char *heading, size_t first)
{
    for (size_t i = first; i < rows->cells.count; i++) {
        if (is_heading(csv_rows_cell(rows, i), heading))
            return i;
    }
    return NO_COLUMN;
}

static bool is_header(struct value_columns *columns, const struct csv_rows *rows)
{
    columns->is_rocprofv3 = find_column(rows, "Counter_Name", 0) != NO_COLUMN;
    columns->name = find_column(rows, columns->is_rocprofv3 ? "Counter_Name" : "name", 0);
    columns->value = find_column(rows, "Counter_Value", 0);
    if (columns->value == NO_COLUMN)
        columns->value = find_column(rows, "value", 0);
    return columns->name != NO_COLUMN && columns->value != NO_COLUMN && !rows->has_bad_quote;
}

/* Tries each line with each separator. */
static bool find_header(struct value_columns *columns, struct csv_rows *rows, const char *text)
{
    unsigned line = 1;
    for (unsigned tried = 0; *text && tried <= MAX_TITLE_ROWS; line++) {
        bool is_tried = !strchr("#\n", text[strspn(text, " ")]);
        for (const char *separator = SEPARATORS; is_tried && *separator; separator++) {
            csv_rows_free(rows);
            *rows = (struct csv_rows){text, *separator, line, .line = 0};
            if (csv_rows_next(rows) && is_header(columns, rows))
                return true;
        }
        tried += is_tried;
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    return false;
}

static bool is_single(const struct csv_rows *rows, size_t column, const char *path)
{
    const char *heading = csv_rows_cell(rows, column);
    return column == NO_COLUMN || find_column(rows, heading, column + 1) == NO_COLUMN ||
           fail("%s:%u: there are two columns '%s'", path, rows->line, heading);
}

bool value_columns_find(struct value_columns *columns, struct csv_rows *rows, const char *path, const char *text)
{
    *columns = (struct value_columns){0};
    if (!find_header(columns, rows, text))
        return fail("%s: there is no header with the columns 'name' and 'value', or 'Counter_Name' and 'Counter_Value'",
                    path);
    columns->count = rows->cells.count;
    bool is_valid = is_single(rows, columns->name, path) && is_single(rows, columns->value, path);
    bool has_dispatches = find_column(rows, label_headings[LABEL_DISPATCH], 0) != NO_COLUMN;
    for (size_t i = 0; i < LABEL_COUNT; i++) {
        columns->labels[i] = has_dispatches ? find_column(rows, label_headings[i], 0) : NO_COLUMN;
        is_valid = is_valid && is_single(rows, columns->labels[i], path);
    }
    for (size_t i = 0; i < rows->cells.count && is_valid; i++) {
        if (strncasecmp(csv_rows_cell(rows, i), DIMENSION_PREFIX, strlen(DIMENSION_PREFIX)) != 0)
            continue;
        if (columns->dimension_count == PITOT_MAX_DIMENSIONS)
            return fail("%s:%u: there are more than %d dimensions", path, rows->line, PITOT_MAX_DIMENSIONS);
        columns->dimensions[columns->dimension_count++] = i;
        is_valid = is_single(rows, i, path);
    }
    return is_valid;
}
