/* Prints docs/columns.md from the schema. */
#include <stdio.h>

#include "model/schema.h"

static void print_table(const struct table_schema *table)
{
    static const char *const types[] = {
        [FIELD_INTEGER] = "integer", [FIELD_REAL] = "real", [FIELD_TEXT] = "text", [FIELD_ANY] = "any"};
    printf("\n## %s\n\n%s\n\n| Column | Type | Holds |\n|---|---|---|\n", table->name, table->description);
    for (const struct field *field = table->fields; field < table->fields + table->field_count; field++) {
        if (field_is_column(field))
            printf("| `%s` | %s%s | %s |\n", field->name, types[field_type(field)],
                   field->flags & FIELD_NEVER_NULL ? "" : "?", field->description);
    }
}

int main(void)
{
    puts("<!-- Made from src/common/model/schema.c by: cmake --build build --target columns-page -->\n"
         "# Columns\n\n"
         "The [tables](tables.md) of `query` and of the exports. A `?` marks a column that is NULL where it is not "
         "known.\n"
         "`SELECT *` gives this order, and later versions may add columns at the end.");
    for (size_t table = 0; table < TABLE_COUNT; table++)
        print_table(&table_schemas[table]);
    return fflush(stdout) != 0 || ferror(stdout);
}
