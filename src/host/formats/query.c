/* A user's SQL over a trace's tables. */
#include "formats/query.h"

#include <string.h>
#include <strings.h>

#include "formats/database.h"
#include "formats/percentile.h"
#include "formats/streaming.h"
#include "support/csv.h"
#include "support/json.h"
#include "support/messages.h"
#include "support/table.h"
#include "support/unicode.h"
#include "support/units.h"

struct printer {
    enum query_format format;
    sqlite3_stmt *statement;
    int column_count;
    struct table table;
    struct csv csv;
    struct json json;
};

/* count(*) reads a column with no name. */
static column_set column_bit(enum table_id table, const char *name)
{
    struct table_columns columns = table_columns(table);
    for (size_t i = 0; i < columns.count; i++) {
        if (strcasecmp(name, columns.fields[i]->name) == 0)
            return FIRST_COLUMN << i;
    }
    return FIRST_COLUMN;
}

/* Notes the columns that a statement reads, and keeps it from other files. */
static int authorize(void *read, int action, const char *table_name, const char *column, const char *schema,
                     const char *trigger)
{
    (void)schema;
    (void)trigger;
    for (enum table_id table = 0; table < TABLE_COUNT && action == SQLITE_READ; table++) {
        if (strcasecmp(table_name, table_schemas[table].name) == 0)
            ((struct selection *)read)->columns[table] |= column_bit(table, column);
    }
    return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

static bool explain_error(sqlite3 *database)
{
    const char *message = sqlite3_errmsg(database);
    if (strncmp(message, "no such column", strlen("no such column")) == 0)
        return fail("bad SQL: %s (list a table's columns with 'PRAGMA table_info(calls)')", message);
    if (strncmp(message, "no such table", strlen("no such table")) != 0)
        return fail("bad SQL: %s", message);
    sqlite3_str *names = sqlite3_str_new(NULL);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        sqlite3_str_appendf(names, "%s%s", table ? ", " : "", table_schemas[table].name);
    complain("bad SQL: %s (the tables are %s)", message, sqlite3_str_value(names));
    sqlite3_free(sqlite3_str_finish(names));
    return false;
}

static bool prepare(sqlite3 *database, const char *sql, sqlite3_stmt **statement, struct selection *read)
{
    const char *rest = "";
    percentile_register(database);
    sqlite3_set_authorizer(database, authorize, read);
    if (sqlite3_prepare_v2(database, sql, -1, statement, &rest) != SQLITE_OK)
        return explain_error(database);
    if (!*statement)
        return fail("bad SQL: there is no statement");
    sqlite3_stmt *second = NULL;
    bool has_second = sqlite3_prepare_v2(database, rest, -1, &second, NULL) != SQLITE_OK || second;
    sqlite3_finalize(second);
    if (has_second)
        return fail("bad SQL: give one statement at a time");
    if (!sqlite3_stmt_readonly(*statement) || sqlite3_column_count(*statement) == 0)
        return fail("bad SQL: a trace can only be read, as with SELECT");
    return true;
}

/* The authorizer does not hear of the columns of a USING or NATURAL join. */
static struct selection joined_unseen(const char *sql)
{
    struct selection joined;
    bool may_join = strcasestr(sql, "using") || strcasestr(sql, "natural");
    for (size_t table = 0; table < TABLE_COUNT; table++)
        joined.columns[table] = may_join && strcasestr(sql, table_schemas[table].name) ? ALL_COLUMNS : 0;
    return joined;
}

/* For free(). NULL for NULL. */
static char *cell_text(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return NULL;
    if (type == SQLITE_FLOAT)
        return must_have(strdup(format_real(sqlite3_column_double(statement, column)).text));
    if (type != SQLITE_BLOB)
        return must_have(strdup(must_have((void *)sqlite3_column_text(statement, column))));
    const uint8_t *bytes = sqlite3_column_blob(statement, column);
    size_t count = (size_t)sqlite3_column_bytes(statement, column);
    char *digits = must_have(calloc(count * 2 + 1, 1));
    for (size_t i = 0; i < count; i++)
        snprintf(digits + 2 * i, 3, "%02x", bytes[i]);
    return digits;
}

static void print_cell(struct printer *printer, int column)
{
    sqlite3_stmt *statement = printer->statement;
    int type = sqlite3_column_type(statement, column);
    const char *name = sqlite3_column_name(statement, column);
    if (printer->format == QUERY_JSON && type == SQLITE_INTEGER) {
        json_integer(&printer->json, name, sqlite3_column_int64(statement, column));
        return;
    }
    if (printer->format == QUERY_JSON && type == SQLITE_FLOAT) {
        json_real(&printer->json, name, sqlite3_column_double(statement, column));
        return;
    }
    char *text = cell_text(statement, column);
    if (printer->format == QUERY_JSON)
        json_text(&printer->json, name, text);
    else if (printer->format == QUERY_CSV)
        csv_cell(&printer->csv, text);
    else
        table_add(&printer->table, text ? text : "NULL", type == SQLITE_TEXT ? ALIGN_LEFT : ALIGN_RIGHT);
    free(text);
}

static void print_row(struct printer *printer)
{
    if (printer->format == QUERY_JSON)
        json_open(&printer->json, NULL, '{');
    for (int column = 0; column < printer->column_count; column++)
        print_cell(printer, column);
    if (printer->format == QUERY_JSON)
        json_close(&printer->json, '}');
    if (printer->format == QUERY_CSV)
        csv_end_row(&printer->csv);
}

/* A heading is aligned as the first row's cell is. */
static void print_heading(struct printer *printer, bool has_row)
{
    for (int column = 0; column < printer->column_count; column++) {
        const char *name = sqlite3_column_name(printer->statement, column);
        bool is_text = !has_row || sqlite3_column_type(printer->statement, column) == SQLITE_TEXT;
        if (printer->format == QUERY_CSV)
            csv_cell(&printer->csv, name);
        else if (printer->format == QUERY_TABLE)
            table_add(&printer->table, name, is_text ? ALIGN_LEFT : ALIGN_RIGHT);
    }
    if (printer->format == QUERY_CSV)
        csv_end_row(&printer->csv);
    if (printer->format == QUERY_JSON)
        json_open(&printer->json, NULL, '[');
}

static bool print_result(sqlite3_stmt *statement, enum query_format format, FILE *file)
{
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        return explain_error(sqlite3_db_handle(statement));
    int column_count = sqlite3_column_count(statement);
    struct printer printer = {
        .format = format,
        .statement = statement,
        .column_count = column_count,
        .table = table_begin(file, (size_t)column_count, SIZE_MAX),
        .csv = csv_begin(file),
        .json = {.file = file, .line_depth = 1},
    };
    print_heading(&printer, result == SQLITE_ROW);
    for (; result == SQLITE_ROW && !ferror(file); result = sqlite3_step(statement))
        print_row(&printer);
    if (format == QUERY_JSON)
        json_close(&printer.json, ']');
    table_end(&printer.table);
    return result == SQLITE_ROW || result == SQLITE_DONE || explain_error(sqlite3_db_handle(statement));
}

static bool answer(struct trace *trace, sqlite3_stmt *stored, const struct selection *read, enum query_format format,
                   FILE *file)
{
    sqlite3 *database;
    sqlite3_stmt *streamed = streaming_prepare(trace, stored, &database);
    bool is_done = (streamed || database_fill(sqlite3_db_handle(stored), trace, read)) &&
                   print_result(streamed ? streamed : stored, format, file);
    sqlite3_finalize(streamed);
    sqlite3_close(database);
    return is_done;
}

bool query_run(struct trace *trace, const char *sql, enum query_format format, FILE *file)
{
    if (strncmp(sql, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        sql += strlen(BYTE_ORDER_MARK);
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    struct selection read = joined_unseen(sql);
    bool is_done = database_create("", &database) && prepare(database, sql, &statement, &read) &&
                   answer(trace, statement, &read, format, file);
    sqlite3_finalize(statement);
    sqlite3_close(database);
    return is_done;
}
