/* The raw values that `pitot eval` is given. */
#include "inputs/value_files.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "inputs/cell_numbers.h"
#include "inputs/value_columns.h"
#include "support/messages.h"

#define UNKNOWN_VALUES "nan,na,n/a,null"

/* The rows of one name. */
struct named_rows {
    const char *name;
    unsigned first_line;
    uint32_t dimensions; /* a bit for each dimension column that it fills */
    ARRAY(double) values;
    ARRAY(uint32_t) dispatches;
    ARRAY(uint32_t) coordinates;
    struct shape all; /* of every row, once they are read */
};

struct reader {
    const char *path;
    struct given_values *given;
    struct csv_rows rows;
    struct value_columns columns;
    const char *name_heading;
    const char *value_heading;
    const char *dimensions[PITOT_MAX_DIMENSIONS];
    unsigned line_with_point; /* the latest value of each form, since no file may have both */
    unsigned line_with_comma;
    struct symbols dispatch_keys;   /* their ids count the dispatches from 1 */
    ARRAY(struct named_rows) names; /* which the ids of their texts count likewise */
};

#define fail_in_row(reader, format, ...) fail("%s:%u: " format, (reader)->path, (reader)->rows.line, __VA_ARGS__)

static struct symbol *keep_cell(struct reader *reader, size_t column)
{
    const char *cell = csv_rows_cell(&reader->rows, column);
    return must_have(symbols_intern(&reader->given->texts, cell, strlen(cell)));
}

static void keep_headings(struct reader *reader)
{
    const struct value_columns *columns = &reader->columns;
    reader->name_heading = keep_cell(reader, columns->name)->text;
    reader->value_heading = keep_cell(reader, columns->value)->text;
    for (size_t i = 0; i < columns->dimension_count; i++)
        reader->dimensions[i] = keep_cell(reader, columns->dimensions[i])->text;
    for (size_t i = 0; i < LABEL_COUNT; i++)
        reader->given->headings[i] =
            columns->labels[i] == NO_COLUMN ? NULL : keep_cell(reader, columns->labels[i])->text;
    if (!reader->given->headings[LABEL_DISPATCH])
        must(array_push(&reader->given->dispatches, (struct given_dispatch){0}));
}

static uint32_t dispatch_of_row(struct reader *reader)
{
    const size_t *labels = reader->columns.labels;
    if (labels[LABEL_DISPATCH] == NO_COLUMN)
        return 0;
    char *key = format_string("%s\n%s", csv_rows_cell(&reader->rows, labels[LABEL_PROCESS]),
                              csv_rows_cell(&reader->rows, labels[LABEL_DISPATCH]));
    struct symbol *symbol = must_have(symbols_intern(&reader->dispatch_keys, key, strlen(key)));
    free(key);
    if (!symbol->id) {
        struct given_dispatch dispatch;
        for (size_t i = 0; i < LABEL_COUNT; i++)
            dispatch.labels[i] = keep_cell(reader, labels[i])->text;
        must(array_push(&reader->given->dispatches, dispatch));
        symbol->id = (uint32_t)reader->given->dispatches.count;
    }
    return symbol->id - 1;
}

static struct named_rows *name_of_row(struct reader *reader, uint32_t dimensions)
{
    struct symbol *symbol = keep_cell(reader, reader->columns.name);
    if (!symbol->id) {
        must(
            array_push(&reader->names, (struct named_rows){symbol->text, reader->rows.line, .dimensions = dimensions}));
        symbol->id = (uint32_t)reader->names.count;
    }
    return &reader->names.items[symbol->id - 1];
}

static bool read_coordinates(struct reader *reader, struct named_rows *named)
{
    for (size_t i = 0; i < reader->columns.dimension_count; i++) {
        const char *text = csv_rows_cell(&reader->rows, reader->columns.dimensions[i]);
        double index;
        if (!*text)
            continue;
        if (cell_number_read(text, &index) >= NUMBER_AMBIGUOUS || index < 0 || index > UINT32_MAX ||
            index != floor(index))
            return fail_in_row(reader, "%s needs a whole number from 0, not '%.40s'", reader->dimensions[i], text);
        must(array_push(&named->coordinates, (uint32_t)index));
    }
    return true;
}

/* Pitot's own exports leave a count empty that could not be taken for a dispatch. */
static bool read_value(struct reader *reader, const char *name, double *value)
{
    const char *text = csv_rows_cell(&reader->rows, reader->columns.value);
    *value = NAN;
    if (reader->rows.cells.count > reader->columns.count)
        return fail_in_row(reader, "the row of '%s' has more cells than the header; write numbers as 1234.5", name);
    if (*text ? list_has_name(UNKNOWN_VALUES, text) : reader->columns.labels[LABEL_DISPATCH] != NO_COLUMN)
        return true;
    enum number_form form = cell_number_read(text, value);
    if (form == NUMBER_AMBIGUOUS)
        return fail_in_row(reader, "the comma in '%s' may be decimal or stand between thousands; write 1234 or 1.234",
                           text);
    if (form == NUMBER_INVALID)
        return fail_in_row(reader, "the value of '%s' is '%.40s'; write a number, as 1234.5, or NaN", name, text);
    if (form != NUMBER_WHOLE)
        *(form == NUMBER_WITH_COMMA ? &reader->line_with_comma : &reader->line_with_point) = reader->rows.line;
    return !reader->line_with_comma || !reader->line_with_point ||
           fail_in_row(reader, "line %u has a decimal comma, and line %u has another form; write all numbers as 1234.5",
                       reader->line_with_comma, reader->line_with_point);
}

static bool read_row(struct reader *reader)
{
    const struct csv_rows *rows = &reader->rows;
    const struct value_columns *columns = &reader->columns;
    const char *name = csv_rows_cell(rows, columns->name);
    if (rows->has_bad_quote)
        return fail("%s:%u: a quote is never closed, or not at the end of its cell", reader->path, rows->line);
    if (*csv_rows_cell(rows, 0) == '#' ||
        (equals_ignoring_case(name, reader->name_heading) &&
         equals_ignoring_case(csv_rows_cell(rows, columns->value), reader->value_heading)))
        return true;
    if (!is_metric_name(name))
        return fail_in_row(reader, "'%.40s' is no counter's name", name);
    if (columns->labels[LABEL_DISPATCH] != NO_COLUMN && !*csv_rows_cell(rows, columns->labels[LABEL_DISPATCH]))
        return fail_in_row(reader, "the row of '%s' has no %s", name, reader->given->headings[LABEL_DISPATCH]);
    double value;
    if (!read_value(reader, name, &value))
        return false;

    uint32_t dimensions = 0;
    for (size_t i = 0; i < columns->dimension_count; i++)
        dimensions |= (uint32_t)(*csv_rows_cell(rows, columns->dimensions[i]) != '\0') << i;
    struct named_rows *named = name_of_row(reader, dimensions);
    if (reader->names.count > MAX_GIVEN_NAMES)
        return fail_in_row(reader, "there are more than %d names", MAX_GIVEN_NAMES);
    if (named->dimensions != dimensions)
        return fail_in_row(reader, "'%s' has other dimensions here than on line %u", name, named->first_line);
    must(array_push(&named->values, value) && array_push(&named->dispatches, dispatch_of_row(reader)));
    return read_coordinates(reader, named);
}

static int compare_coordinates(struct named_rows *named, const uint32_t *left, const uint32_t *right)
{
    return named->all.dimension_count ? shape_compare_instances(left, right, &named->all) : 0;
}

static int compare_rows(const void *left_item, const void *right_item, void *user)
{
    struct named_rows *named = user;
    const uint32_t *left = left_item;
    const uint32_t *right = right_item;
    int order = COMPARE(named->dispatches.items[*left], named->dispatches.items[*right]);
    if (!order)
        order = compare_coordinates(named, left, right);
    return order ? order : COMPARE(*left, *right);
}

/* For free(): the rows' numbers, by dispatch and then by coordinates. */
static uint32_t *sort_rows(const struct reader *reader, struct named_rows *named)
{
    named->all = (struct shape){.count = (uint32_t)named->values.count, .coordinates = named->coordinates.items};
    for (size_t i = 0; i < reader->columns.dimension_count; i++) {
        if (named->dimensions >> i & 1)
            named->all.dimensions[named->all.dimension_count++] = reader->dimensions[i];
    }
    uint32_t *order = must_have(calloc(named->all.count, sizeof *order));
    for (uint32_t i = 0; i < named->all.count; i++)
        order[i] = i;
    qsort_r(order, named->all.count, sizeof *order, compare_rows, named);
    return order;
}

/* How many of the sorted rows from `first` on are of one dispatch. */
static uint32_t count_instances(const struct named_rows *named, const uint32_t *order, uint32_t first)
{
    uint32_t end = first + 1;
    while (end < named->all.count && named->dispatches.items[order[end]] == named->dispatches.items[order[first]])
        end++;
    return end - first;
}

/* That of its first dispatch. rocprofv3 writes one row for all of a counter's instances. */
static struct shape make_shape(const struct reader *reader, const struct named_rows *named, const uint32_t *order)
{
    struct shape shape = named->all;
    shape.count = count_instances(named, order, 0);
    if (reader->columns.is_rocprofv3 && shape.count == 1 && !shape.dimension_count)
        shape.hidden = HIDDEN_IN_SUM;
    shape.coordinates = must_have(calloc((size_t)shape.count * shape.dimension_count + 1, sizeof(uint32_t)));
    for (size_t i = 0; i < shape.count; i++) {
        for (size_t j = 0; j < shape.dimension_count; j++)
            shape.coordinates[i * shape.dimension_count + j] =
                named->all.coordinates[(size_t)order[i] * shape.dimension_count + j];
    }
    return shape;
}

#define fail_for_name(reader, named, format, ...) \
    fail("%s:%u: '%s' " format, (reader)->path, (named)->first_line, (named)->name, __VA_ARGS__)

static bool fill_series(const struct reader *reader, struct named_rows *named, const uint32_t *order, uint32_t count,
                        struct given_series *series)
{
    if (count > PITOT_MAX_INSTANCES)
        return fail_for_name(reader, named, "has more than %d instances", PITOT_MAX_INSTANCES);
    for (uint32_t i = 1; i < count && named->all.dimension_count; i++) {
        if (compare_coordinates(named, &order[i - 1], &order[i]) == 0)
            return fail("%s:%u: '%s' has two rows with the same coordinates", reader->path, named->first_line,
                        named->name);
    }
    for (uint32_t first = 0; first < named->all.count; first += count) {
        uint32_t dispatch = named->dispatches.items[order[first]];
        bool is_alike = count_instances(named, order, first) == count;
        for (uint32_t i = 0; i < count && is_alike; i++) {
            is_alike = compare_coordinates(named, &order[i], &order[first + i]) == 0;
            must(array_push(&series->values, named->values.items[order[first + i]]));
        }
        if (!is_alike)
            return fail_for_name(reader, named, "has other instances in dispatch %.40s than in its first",
                                 reader->given->dispatches.items[dispatch].labels[LABEL_DISPATCH]);
        must(array_push(&series->dispatches, dispatch));
    }
    return true;
}

static bool add_input(const struct reader *reader, struct named_rows *named)
{
    uint32_t *order = sort_rows(reader, named);
    struct input input = {.name = named->name, .shape = make_shape(reader, named, order)};
    struct given_series series = {0};
    bool is_filled = fill_series(reader, named, order, input.shape.count, &series);
    must(array_push(&reader->given->inputs, input) && array_push(&reader->given->series, series));
    free(order);
    return is_filled;
}

bool given_values_parse(struct given_values *given, const char *path, const char *text)
{
    *given = (struct given_values){0};
    struct reader reader = {.path = path, .given = given};
    bool is_read = value_columns_find(&reader.columns, &reader.rows, path, text);
    if (is_read)
        keep_headings(&reader);
    while (is_read && csv_rows_next(&reader.rows))
        is_read = read_row(&reader);
    ARRAY_EACH (named, &reader.names) {
        is_read = is_read && add_input(&reader, named);
        array_free(&named->values);
        array_free(&named->dispatches);
        array_free(&named->coordinates);
    }
    array_free(&reader.names);
    csv_rows_free(&reader.rows);
    symbols_free(&reader.dispatch_keys);
    return is_read;
}

static int compare_dispatches(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void given_values_copy(const struct given_values *given, size_t input, uint32_t dispatch, double *values)
{
    const struct given_series *series = &given->series.items[input];
    const uint32_t *found =
        bsearch(&dispatch, series->dispatches.items, series->dispatches.count, sizeof dispatch, compare_dispatches);
    size_t count = given->inputs.items[input].shape.count;
    for (size_t i = 0; i < count; i++)
        values[i] = found ? series->values.items[(size_t)(found - series->dispatches.items) * count + i] : NAN;
}

void given_values_free(struct given_values *given)
{
    ARRAY_EACH (input, &given->inputs)
        free(input->shape.coordinates);
    ARRAY_EACH (series, &given->series) {
        array_free(&series->dispatches);
        array_free(&series->values);
    }
    array_free(&given->inputs);
    array_free(&given->series);
    array_free(&given->dispatches);
    symbols_free(&given->texts);
}
