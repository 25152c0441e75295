/* The CSV writer. */
#include "support/csv.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/messages.h"
#include "support/unicode.h"
#include "support/units.h"

enum {
    SHORT_CELL_BYTES = 1024
};

struct csv csv_begin(FILE *file)
{
    return (struct csv){.file = file, .is_terminal = isatty(fileno(file)), .line_end = "\r\n"};
}

static bool looks_like_formula(const char *text)
{
    if (!*text || !strchr("=+-@\t\r", *text))
        return false;
    char *end;
    (void)strtod(text, &end);
    return *end || (*text != '-' && *text != '+');
}

static void start_cell(struct csv *csv)
{
    if (csv->needs_comma)
        putc_unlocked(',', csv->file);
    csv->needs_comma = true;
}

/* Through a buffer, since csv_fwrite() locks the file for each byte. */
static void put_quoted(FILE *file, const char *text)
{
    char short_cell[SHORT_CELL_BYTES];
    size_t length = strlen(text);
    size_t room = 2 * length + 2;
    char *quoted = room <= sizeof short_cell ? short_cell : must_have(malloc(room));
    fwrite_unlocked(quoted, 1, csv_write(quoted, room, text, length), file);
    if (quoted != short_cell)
        free(quoted);
}

void csv_cell(struct csv *csv, const char *text)
{
    start_cell(csv);
    if (!text)
        return;

    char *copy = NULL;
    if (csv->is_terminal)
        text = copy = text_for_terminal(text, SIZE_MAX);
    else if (text[utf8_valid_length(text)])
        text = copy = text_made_valid(text);
    char *defused = looks_like_formula(text) ? format_string("'%s", text) : NULL;
    text = defused ? defused : text;
    if (csv->quotes_all_text || !*text || strpbrk(text, ",\"\r\n"))
        put_quoted(csv->file, text);
    else
        fputs_unlocked(text, csv->file);
    free(defused);
    free(copy);
}

void csv_integer(struct csv *csv, int64_t value)
{
    start_cell(csv);
    fprintf(csv->file, "%" PRId64, value);
}

void csv_real(struct csv *csv, double value)
{
    start_cell(csv);
    if (isfinite(value))
        fputs_unlocked(format_real(value).text, csv->file);
}

void csv_end_row(struct csv *csv)
{
    fputs_unlocked(csv->line_end, csv->file);
    csv->needs_comma = false;
}
