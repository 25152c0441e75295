/* What every command that reads a trace does around its own work. */
#include "cli/reading.h"

#include <sys/stat.h>

#include "cli/definitions.h"
#include "events/window_choice.h"
#include "inputs/metric_files.h"
#include "support/messages.h"
#include "support/output.h"

static bool is_stream_of(const struct process *process, const struct stat *file)
{
    struct stat stream;
    return stat(process->stream.path, &stream) == 0 && stream.st_dev == file->st_dev && stream.st_ino == file->st_ino;
}

static bool spares_the_trace(const struct trace *trace, const char *path)
{
    struct stat file;
    if (!path || stat(path, &file) != 0)
        return true;
    bool is_stream = false;
    ARRAY_EACH (launch, &trace->launches)
        is_stream |= is_stream_of(*launch, &file);
    ARRAY_EACH (process, &trace->processes)
        is_stream |= is_stream_of(*process, &file);
    return !is_stream || fail("'%s' is a part of the trace; choose another name", path);
}

static bool read_and_write(const struct reading_job *job, const struct catalog *added_metrics)
{
    struct trace trace;
    struct window window;
    if (!read_window(job->invocation, job->window_option, &window) || !trace_open(&trace, job->invocation->operands[0]))
        return false;
    window.is_in_each_run = job->gives_means;
    trace.added_metrics = added_metrics;
    struct output output;
    bool is_done = spares_the_trace(&trace, job->output_path) && trace_choose_window(&trace, window) &&
                   output_open(&output, job->output_path, job->may_replace);
    if (is_done)
        is_done = output_close(&output, job->write(&trace, output.file, job->settings));
    if (is_done)
        trace_print_warnings(&trace, job->shows_losses);
    trace_close(&trace);
    return is_done;
}

int run_reading_job(const struct reading_job *job)
{
    struct catalog catalog;
    bool is_done = metric_files_load(&catalog, job->definition_paths, job->definition_count) &&
                   check_definitions(&catalog) && read_and_write(job, job->definition_count ? &catalog : NULL);
    catalog_free(&catalog);
    return is_done ? EXIT_SUCCESS : STATUS_FAILED;
}
