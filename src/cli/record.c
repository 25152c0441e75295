/* pitot record */
#include <regex.h>
#include <string.h>

#include "base/clock.h"
#include "cli/command.h"
#include "export/report.h"
#include "recorder/program.h"
#include "recorder/recorder.h"
#include "support/messages.h"
#include "support/unicode.h"
#include "support/units.h"

enum {
    REGEX_ERROR_BYTES = 128
};

enum {
    OPTION_OUTPUT,
    OPTION_FORCE,
    OPTION_QUIET,
    OPTION_RUNTIME,
    OPTION_KERNEL,
    OPTION_EXCLUDE_KERNEL,
    OPTION_NO_CALLS,
    OPTION_RANGE,
    OPTION_PAUSED,
    OPTION_DURATION,
    OPTION_TOOL,
};

static const struct cli_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "DIR", "where the trace goes (default: a free PROGRAM[.N].pitot)"},
    [OPTION_FORCE] = {"force", 'f', NULL, "replace a trace that is already there"},
    [OPTION_QUIET] = {"quiet", 'q', NULL, "print warnings only, and no summary"},
    [OPTION_RUNTIME] = {"runtime", 0, "LIST", "record only these runtimes, with commas between them"},
    [OPTION_KERNEL] = {"kernel", 0, "REGEX", "record only the kernels whose name matches"},
    [OPTION_EXCLUDE_KERNEL] = {"exclude-kernel", 0, "REGEX", "leave out the kernels whose name matches"},
    [OPTION_NO_CALLS] = {"no-calls", 0, NULL, "record device work and allocations, but no API calls"},
    [OPTION_RANGE] = {"range", 0, "NAME", "record only while a range of this name is open"},
    [OPTION_PAUSED] = {"paused", 0, NULL, "record nothing until the program calls pitot_resume()"},
    [OPTION_DURATION] = {"duration", 0, "TIME", "stop recording after TIME (10s, 250ms); the program runs on"},
    [OPTION_TOOL] = {"tool", 0, "LIBRARY", "also load this tool into the program; may be repeated"},
};

static bool check_pattern(const struct invocation *invocation, int option)
{
    const char *pattern = invocation->values[option];
    if (!pattern)
        return true;
    regex_t compiled;
    int error = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (!error) {
        regfree(&compiled);
        return true;
    }
    char cause[REGEX_ERROR_BYTES];
    regerror(error, &compiled, cause, sizeof cause);
    return fail("--%s: '%s' is no regular expression: %s", options[option].name, pattern, cause);
}

static bool read_options(const struct invocation *invocation, struct record_options *record)
{
    const char *const *values = invocation->values;
    *record = (struct record_options){
        .arguments = invocation->operands,
        .filters.runtimes = values[OPTION_RUNTIME],
        .filters.kernel = values[OPTION_KERNEL],
        .filters.exclude_kernel = values[OPTION_EXCLUDE_KERNEL],
        .filters.range = values[OPTION_RANGE],
        .filters.starts_paused = values[OPTION_PAUSED] != NULL,
        .filters.omits_calls = values[OPTION_NO_CALLS] != NULL,
        .tools = {invocation->all_values[OPTION_TOOL].items, invocation->all_values[OPTION_TOOL].count},
        .output = -1,
    };
    const char *duration = values[OPTION_DURATION];
    if (duration && (!parse_time(duration, NS_PER_SECOND, &record->duration_ns) || record->duration_ns == 0))
        return fail("--duration needs a time above zero, such as 10s or 250ms, not '%s'", duration);
    const char *runtimes = values[OPTION_RUNTIME];
    if (runtimes && !runtimes[strspn(runtimes, ", \t")])
        return fail("--runtime needs a name, such as 'opencl'");
    return check_pattern(invocation, OPTION_KERNEL) && check_pattern(invocation, OPTION_EXCLUDE_KERNEL);
}

static void print_outcome(const char *path, bool is_quiet, bool has_unfinished)
{
    struct trace trace;
    if (!trace_open(&trace, path))
        return;
    struct summary summary = {0};
    if (!is_quiet || has_unfinished)
        summary_build(&summary, &trace);
    if (is_quiet) {
        report_unfinished(&summary);
    } else {
        char *printable = text_for_terminal(path, SIZE_MAX);
        fputc('\n', stderr);
        report_text(stderr, &summary, false);
        fprintf(stderr, "Trace: %s\n", printable);
        free(printable);
    }
    trace_print_warnings(&trace, !is_quiet);
    summary_free(&summary);
    trace_close(&trace);
}

static int run(const struct invocation *invocation)
{
    struct record_options record;
    if (!read_options(invocation, &record))
        return STATUS_RECORDER_FAILED;
    struct destination destination;
    struct record_result result = {.status = STATUS_RECORDER_FAILED};
    if (destination_prepare(&destination, invocation->values[OPTION_OUTPUT], record.arguments[0],
                            invocation->values[OPTION_FORCE] != NULL))
        result = recorder_run(&record, &destination);
    if (result.has_trace)
        print_outcome(destination.path, invocation->values[OPTION_QUIET] != NULL, result.unfinished > 0);
    destination_free(&destination);
    return result.status;
}

const struct cli_command record_command = {
    .name = "record",
    .operands = "[--] PROGRAM [ARG...]",
    .summary = "Run a program and its children under trace, and say where the time went",
    .options = options,
    .option_count = COUNT_OF(options),
    .operand_count = 1,
    .takes_program = true,
    .failure_status = STATUS_RECORDER_FAILED,
    .run = run,
};
