/* pitot query */
#include "formats/query.h"
#include "base/compiler.h"
#include "cli/definitions.h"
#include "cli/reading.h"

enum {
    OPTION_FORMAT,
    OPTION_DEFS,
    OPTION_WINDOW,
};

static const struct cli_option options[] = {
    /* In the order of enum query_format. */
    [OPTION_FORMAT] = {"format", 0, "table|csv|json", "the form of the result (default: table)"},
    [OPTION_DEFS] = DEFS_OPTION,
    WINDOW_OPTIONS(OPTION_WINDOW),
};

static bool write_result(struct trace *trace, FILE *file, const void *settings)
{
    const struct invocation *invocation = settings;
    return query_run(trace, invocation->operands[1], (enum query_format)invocation->choices[OPTION_FORMAT], file);
}

static int run(const struct invocation *invocation)
{
    return run_reading_job(&(struct reading_job){
        .invocation = invocation,
        .window_option = OPTION_WINDOW,
        .definition_paths = invocation->all_values[OPTION_DEFS].items,
        .definition_count = invocation->all_values[OPTION_DEFS].count,
        .write = write_result,
        .settings = invocation,
    });
}

const struct cli_command query_command = {
    .name = "query",
    .operands = "DIR SQL",
    .summary = "Run SQL over a trace's tables: calls, call_args, dispatches, copies and more",
    .options = options,
    .option_count = COUNT_OF(options),
    .operand_count = 2,
    .failure_status = STATUS_FAILED,
    .run = run,
};
