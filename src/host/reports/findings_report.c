/* Findings for people, and for programs. */
#include "reports/findings_report.h"

#include <string.h>

#include "events/window_choice.h"
#include "support/labels.h"
#include "support/messages.h"
#include "support/table.h"
#include "support/unicode.h"
#include "support/units.h"

enum {
    BRIEF_FINDINGS = 3,
    DEFAULT_COLUMNS = 100,
    MIN_COLUMNS = 40,
    INDENT = 3,
    MAX_SUBJECT_COLUMNS = 120,
    MAX_PARAGRAPH_COLUMNS = 2000,
};

static void print_title(FILE *file, size_t index, const finding_list *findings, size_t subject_columns)
{
    const struct finding *finding = &findings->items[index];
    struct labels labels = {0};
    ARRAY_EACH (other, findings)
        labels_add(&labels, other->subject);
    labels_fit(&labels, subject_columns, LABELS_FOR_TERMINAL);
    char *subject = text_for_terminal(labels_get(&labels, finding->subject), subject_columns);
    labels_free(&labels);
    fprintf(file, "%zu. %s: %s", index + 1, finding->rule, subject);
    if (finding->cost_ns)
        fprintf(file, ", %s", format_duration((double)finding->cost_ns).text);
    else if (finding->bytes != UNKNOWN)
        fprintf(file, ", %s", format_bytes((double)finding->bytes).text);
    fputc('\n', file);
    free(subject);
}

/* Breaks it at spaces. */
static void print_paragraph(FILE *file, const char *lead, const char *text, size_t columns)
{
    char *printable = text_for_terminal(text, MAX_PARAGRAPH_COLUMNS);
    fprintf(file, "%*s%s", INDENT, "", lead);
    size_t used = INDENT + strlen(lead);
    bool is_first = true;
    for (char *rest = printable, *word; (word = strsep(&rest, " ")); is_first = false) {
        bool fits = is_first || used + 1 + text_columns(word) <= columns;
        if (!is_first)
            fprintf(file, "%s%*s", fits ? " " : "\n", fits ? 0 : INDENT, "");
        used = (fits ? used + !is_first : INDENT) + text_columns(word);
        fputs(word, file);
    }
    fputc('\n', file);
    free(printable);
}

void findings_text(FILE *file, const finding_list *findings)
{
    size_t columns = MAX(terminal_columns(file, DEFAULT_COLUMNS), (size_t)MIN_COLUMNS);
    if (!findings->count)
        fputs("No findings.\n", file);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        fputs(i ? "\n" : "", file);
        print_title(file, i, findings, MAX_SUBJECT_COLUMNS);
        print_paragraph(file, "", finding->evidence, columns);
        if (finding->where)
            print_paragraph(file, "Where: ", finding->where, columns);
        size_t first = 0;
        while (strcmp(findings->items[first].advice, finding->advice) != 0)
            first++;
        if (first < i)
            fprintf(file, "%*sAdvice: as for %zu.\n", INDENT, "", first + 1);
        else
            print_paragraph(file, "Advice: ", finding->advice, columns);
    }
}

void findings_brief(FILE *file, const finding_list *findings)
{
    if (findings->count)
        fprintf(file, "\n%zu finding%s (pitot analyze):\n", findings->count, plural(findings->count));
    for (size_t i = 0; i < MIN(findings->count, (size_t)BRIEF_FINDINGS); i++)
        print_title(file, i, findings, MAX_SUBJECT_COLUMNS / 2);
}

static void put_causes(struct json *json, const struct finding *finding)
{
    static const char *const keys[IDLE_CAUSE_COUNT] = {"host_computing_ns", "host_blocked_ns", "compiling_ns",
                                                       "dependency_ns", "launch_latency_ns"};
    json_open(json, "causes", '{');
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++)
        json_integer(json, keys[i], finding->causes_ns[i]);
    json_close(json, '}');
}

void findings_json(struct json *json, const finding_list *findings)
{
    json_open(json, "findings", '[');
    ARRAY_EACH (finding, findings) {
        json_open(json, NULL, '{');
        json_text(json, "rule", finding->rule);
        json_text(json, "subject", finding->subject);
        json_integer(json, "count", finding->count);
        json_integer(json, "cost_ns", finding->cost_ns);
        if (finding->bytes == UNKNOWN)
            json_null(json, "bytes");
        else
            json_integer(json, "bytes", finding->bytes);
        json_text(json, "where", finding->where);
        json_text(json, "evidence", finding->evidence);
        json_text(json, "advice", finding->advice);
        if (finding->has_causes)
            put_causes(json, finding);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void print_window(FILE *file, const char *label, const struct trace *trace)
{
    char *window = describe_window(trace);
    if (!window)
        return;
    char *printable = text_for_terminal(window, SIZE_MAX);
    fprintf(file, "%s%s.\n", label, printable);
    free(printable);
    free(window);
}
