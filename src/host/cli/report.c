/* pitot report */
#include "reports/report.h"
#include "base/compiler.h"
#include "cli/definitions.h"
#include "cli/reading.h"

enum {
    OPTION_FORMAT,
    OPTION_ALL,
    OPTION_OUTPUT,
    OPTION_FORCE,
    OPTION_DEFS,
    OPTION_WINDOW,
};

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML,
};

static const char *const endings[] = {[FORMAT_JSON] = "json", [FORMAT_HTML] = "html,htm"};

static const struct cli_option options[] = {
    [OPTION_FORMAT] = {"format", 0, "text|json|html",
                       "the form of the report (default: by the ending of FILE, else text)"},
    [OPTION_ALL] = {"all", 'a', NULL, "list every row, with whole names, and not only one screen"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write to FILE instead of stdout"},
    [OPTION_FORCE] = {"force", 'f', NULL, "replace FILE if it exists"},
    [OPTION_DEFS] = DEFS_OPTION,
    WINDOW_OPTIONS(OPTION_WINDOW),
};

static bool write_report(struct trace *trace, FILE *file, const void *settings)
{
    const struct invocation *invocation = settings;
    int format =
        choose_format(invocation, OPTION_FORMAT, invocation->values[OPTION_OUTPUT], endings, COUNT_OF(endings));
    if (format == FORMAT_HTML) {
        report_html(file, trace);
        return true;
    }
    struct summary summary;
    summary_build(&summary, trace);
    if (format == FORMAT_JSON)
        report_json(file, &summary);
    else
        report_text(file, &summary, invocation->values[OPTION_ALL] != NULL);
    summary_free(&summary);
    return true;
}

static int run(const struct invocation *invocation)
{
    return run_reading_job(&(struct reading_job){
        .invocation = invocation,
        .window_option = OPTION_WINDOW,
        .gives_means = true,
        .output_path = invocation->values[OPTION_OUTPUT],
        .definition_paths = invocation->all_values[OPTION_DEFS].items,
        .definition_count = invocation->all_values[OPTION_DEFS].count,
        .may_replace = invocation->values[OPTION_FORCE] != NULL,
        .shows_losses = true,
        .write = write_report,
        .settings = invocation,
    });
}

const struct cli_command report_command = {
    .name = "report",
    .operands = "DIR",
    .summary = "Summarise a trace",
    .options = options,
    .option_count = COUNT_OF(options),
    .operand_count = 1,
    .failure_status = STATUS_FAILED,
    .run = run,
};
