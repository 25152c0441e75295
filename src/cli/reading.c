/* What every command that reads a trace does around its own work. */
#include "cli/reading.h"

#include "cli/command.h"
#include "support/output.h"

int run_reading_job(const struct reading_job *job)
{
    struct trace trace;
    if (!trace_open(&trace, job->trace_path))
        return STATUS_FAILED;
    struct output output;
    bool is_done = output_open(&output, job->output_path, job->may_replace);
    if (is_done)
        is_done = output_close(&output, job->write(&trace, output.file, job->settings));
    if (is_done)
        trace_print_warnings(&trace, job->shows_losses);
    trace_close(&trace);
    return is_done ? EXIT_SUCCESS : STATUS_FAILED;
}
