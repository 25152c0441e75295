/* A trace's tables in SQLite. */
#include "formats/database.h"

#include "support/messages.h"

enum {
    ROWS_PER_INSERT = 32 /* most of the cost of one row is that of starting the statement */
};

struct filling {
    sqlite3 *database;
    const column_set *columns;
    sqlite3_stmt *single_inserts[TABLE_COUNT]; /* each is prepared when it is first needed */
    sqlite3_stmt *bulk_inserts[TABLE_COUNT];
    int error;
};

static const char *type_name(const struct field *field)
{
    static const char *const names[] = {
        [FIELD_INTEGER] = "INTEGER", [FIELD_REAL] = "REAL", [FIELD_TEXT] = "TEXT", [FIELD_ANY] = ""};
    return (field->flags & FIELD_KEY) == FIELD_KEY ? "INTEGER PRIMARY KEY" : names[field_type(field)];
}

char *database_describe(enum table_id table)
{
    struct table_columns columns = table_columns(table);
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "CREATE TABLE %s (", table_schemas[table].name);
    for (size_t i = 0; i < columns.count; i++)
        sqlite3_str_appendf(text, "%s%s %s", i ? ", " : "", columns.fields[i]->name, type_name(columns.fields[i]));
    sqlite3_str_appendall(text, ")");
    return must_have(sqlite3_str_finish(text));
}

int database_open(const char *path, sqlite3 **database)
{
    int error = sqlite3_open_v2(path, database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
    return error ? error
                 : sqlite3_exec(*database,
                                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32768", NULL,
                                NULL, NULL);
}

bool database_create(const char *path, sqlite3 **database)
{
    sqlite3_str *script = sqlite3_str_new(NULL);
    sqlite3_str_appendall(script, "PRAGMA user_version = 1;");
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        sqlite3_str_appendf(script, "%z;", database_describe(table));
    char *sql = must_have(sqlite3_str_finish(script));
    int error = database_open(path, database);
    if (!error)
        error = sqlite3_exec(*database, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return !error || fail("cannot write the database: %s", sqlite3_errstr(error));
}

static int prepare_insert(sqlite3 *database, enum table_id table, column_set columns, size_t row_count,
                          sqlite3_stmt **insert)
{
    size_t column_count = table_columns(table).count;
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO %s VALUES ", table_schemas[table].name);
    for (size_t row = 0; row < row_count; row++) {
        sqlite3_str_appendall(text, row ? ", (" : "(");
        for (size_t i = 0; i < column_count; i++)
            sqlite3_str_appendf(text, "%s%s", i ? ", " : "", columns >> i & 1 ? "?" : "NULL");
        sqlite3_str_appendall(text, ")");
    }
    char *sql = must_have(sqlite3_str_finish(text));
    int error = sqlite3_prepare_v2(database, sql, -1, insert, NULL);
    sqlite3_free(sql);
    return error;
}

static void bind(sqlite3_stmt *insert, int parameter, enum field_type type, union cell cell)
{
    if (type == FIELD_TEXT)
        sqlite3_bind_text(insert, parameter, cell.text, -1, SQLITE_STATIC);
    else if (type == FIELD_REAL)
        sqlite3_bind_double(insert, parameter, cell.real);
    else if (cell.integer == UNKNOWN)
        sqlite3_bind_null(insert, parameter);
    else
        sqlite3_bind_int64(insert, parameter, cell.integer);
}

static void insert_rows(void *user, void *partial, const struct rows *rows)
{
    (void)partial;
    struct filling *filling = user;
    struct table_columns columns = table_columns(rows->table);
    column_set given = filling->columns[rows->table] | (table_has_key(rows->table) ? FIRST_COLUMN : 0);
    for (size_t row = 0; row < rows->count && !filling->error;) {
        size_t count = rows->count - row >= ROWS_PER_INSERT ? ROWS_PER_INSERT : 1;
        sqlite3_stmt **insert = &(count > 1 ? filling->bulk_inserts : filling->single_inserts)[rows->table];
        if (!*insert)
            filling->error = prepare_insert(filling->database, rows->table, given, count, insert);
        if (filling->error)
            return;
        for (int parameter = 0; count > 0; count--, row++) {
            for (size_t i = 0; i < columns.count; i++) {
                if (given >> i & 1)
                    bind(*insert, ++parameter, cell_type(rows, columns.fields[i], row), rows->columns[i][row]);
            }
        }
        sqlite3_step(*insert);
        filling->error = sqlite3_reset(*insert);
    }
}

/* Returns SQLite's error. */
static int fill(sqlite3 *database, struct trace *trace, const struct selection *wanted)
{
    struct filling filling = {database, wanted->columns, .error = sqlite3_exec(database, "BEGIN", NULL, NULL, NULL)};
    if (!filling.error)
        tables_read(trace, &(struct table_consumer){wanted->columns, .merge = insert_rows, .user = &filling});
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        sqlite3_finalize(filling.single_inserts[table]);
        sqlite3_finalize(filling.bulk_inserts[table]);
    }
    return filling.error ? filling.error : sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
}

bool database_fill(sqlite3 *database, struct trace *trace, const struct selection *wanted)
{
    int error = fill(database, trace, wanted);
    return !error ||
           fail("cannot load the trace's tables: %s (a large query needs room in TMPDIR)", sqlite3_errstr(error));
}

bool database_export(const char *path, struct trace *trace)
{
    /* SQLite would take a name that begins with "file:" for a URI. */
    char *plain_path = format_string("%s%s", *path == '/' ? "" : "./", path);
    sqlite3 *database = NULL;
    bool is_made = database_create(plain_path, &database);
    struct selection all;
    for (size_t table = 0; table < TABLE_COUNT; table++)
        all.columns[table] = ALL_COLUMNS;
    int error = is_made ? fill(database, trace, &all) : 0;
    sqlite3_close(database);
    free(plain_path);
    return is_made && (!error || fail("cannot write the database: %s", sqlite3_errstr(error)));
}
