/* The CSV writer. */
#include "support/csv.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/unicode.h"

struct csv csv_begin(FILE *file)
{
    return (struct csv){.file = file, .is_terminal = isatty(fileno(file))};
}

static bool looks_like_formula(const char *text)
{
    if (!*text || !strchr("=+-@\t\r", *text))
        return false;
    char *end;
    (void)strtod(text, &end);
    return *end || (*text != '-' && *text != '+');
}

void csv_cell(struct csv *csv, const char *text)
{
    if (csv->needs_comma)
        putc_unlocked(',', csv->file);
    csv->needs_comma = true;
    if (!text)
        return;

    char *clean = csv->is_terminal ? text_for_terminal(text, SIZE_MAX) : text_made_valid(text);
    bool needs_quotes = !*clean || strpbrk(clean, ",\"\r\n");
    if (needs_quotes)
        putc_unlocked('"', csv->file);
    if (looks_like_formula(clean))
        putc_unlocked('\'', csv->file);
    for (const char *letter = clean; *letter; letter++) {
        if (*letter == '"')
            putc_unlocked('"', csv->file);
        putc_unlocked(*letter, csv->file);
    }
    if (needs_quotes)
        putc_unlocked('"', csv->file);
    free(clean);
}

void csv_end_row(struct csv *csv)
{
    fputs_unlocked("\r\n", csv->file);
    csv->needs_comma = false;
}
