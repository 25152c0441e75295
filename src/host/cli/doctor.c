/* pitot doctor: it does not guess, but records a small program and reads the trace back. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"
#include "perf/events.h"
#include "recorder/diagnosis.h"
#include "recorder/program.h"
#include "recorder/runs.h"
#include "support/messages.h"
#include "support/sorter.h"
#include "support/unicode.h"
#include "support/units.h"
#include "views/summary.h"

/* Takes over the text. */
static void say_as(const char *verdict, const char *subject, char *text)
{
    char *printable = text_for_terminal(text, SIZE_MAX);
    printf("%-8s %-10s %s\n", verdict, subject, printable);
    free(printable);
    free(text);
}

static void say(bool is_well, const char *subject, char *text)
{
    say_as(is_well ? "ok" : "PROBLEM", subject, text);
}

static void check_clock(void)
{
    say(true, "clock",
        format_string(clock_choose_source() == CLOCK_SOURCE_CYCLES
                          ? "the cycle counter"
                          : "the system clock, which costs more for each call than a usable cycle counter would"));
}

static void check_counters(void)
{
    struct host_access access;
    host_access_probe(&access);
    for (size_t first = 0, last = 0; first < HOST_COUNTER_COUNT; first = ++last) {
        const char *cause = access.unavailable[first];
        char *names = format_string("%s", host_events[first].name);
        while (last + 1 < HOST_COUNTER_COUNT && access.unavailable[last + 1] == cause) {
            char *longer = format_string("%s, %s", names, host_events[++last].name);
            free(names);
            names = longer;
        }
        say_as(cause ? "absent" : "ok", "counters",
               format_string("%s%s%s", names, cause ? ": " : "", cause ? cause : ""));
        free(names);
    }
}

/* The probe uses its devices in turn, so their ids follow the order of its lines. */
static void check_device(const struct summary *summary, const char *name, int64_t *last_id)
{
    const struct device_use *found = NULL;
    ARRAY_EACH (device, &summary->devices) {
        if (device->id > *last_id && (!found || device->id < found->id) && strcmp(device->name, name) == 0)
            found = device;
    }
    if (found)
        *last_id = found->id;
    if (found && found->clock_error_ns != UNKNOWN)
        say(true, "opencl", format_string("  device %s: a command was recorded with its device times", name));
    else
        say(false, "opencl",
            format_string("  device %s: a command %s", name,
                          found ? "gave no usable device times" : "went unrecorded"));
}

static void list_findings(const struct opencl_findings *findings, const struct summary *summary)
{
    char *obstacle = opencl_obstacle(findings);
    if (obstacle)
        say(false, "opencl", obstacle);
    else
        say(true, "opencl", format_string("loader %s loads Pitot's layer", findings->loader));

    int64_t last_id = 0;
    ARRAY_EACH (line, &findings->lines) {
        const char *value = strchr(*line, ' ') + 1;
        if (strncmp(*line, "platform", strlen("platform")) == 0)
            say(true, "opencl", format_string("platform %s", value));
        else if (strncmp(*line, "device", strlen("device")) == 0)
            check_device(summary, value, &last_id);
        else
            say(false, "opencl", format_string("  device %s cannot run a command; check its driver", value));
    }
}

static void record_probe(struct destination *destination, FILE *output)
{
    char *arguments[] = {installed_path(OPENCL_PROBE_FILE), "run", NULL};
    struct record_options options = {.arguments = arguments, .output = fileno(output)};
    struct trace trace;
    if (record_runs(&options, destination).has_trace && trace_open(&trace, destination->path)) {
        struct summary summary;
        struct opencl_findings findings;
        summary_build(&summary, &trace);
        rewind(output);
        opencl_findings_read(&findings, output);
        list_findings(&findings, &summary);
        opencl_findings_free(&findings);
        summary_free(&summary);
        trace_close(&trace);
    } else {
        say(false, "recorder", format_string("a test recording failed, for the reason given above"));
    }
    free(arguments[0]);
}

static bool check_opencl(void)
{
    if (!is_installed(OPENCL_LAYER_FILE) || !is_installed(OPENCL_PROBE_FILE)) {
        say(false, "opencl", format_string(NO_ADAPTER("OpenCL", "the OpenCL headers")));
        return true;
    }
    const char *scratch = scratch_directory();
    char *path = format_string("%s/pitot-doctor.XXXXXX", scratch);
    FILE *output = tmpfile();
    bool has_room = (output && mkdtemp(path)) || fail("cannot write in '%s': %s; set TMPDIR", scratch, strerror(errno));
    if (has_room) {
        struct destination destination;
        if (destination_prepare(&destination, path, NULL, false))
            record_probe(&destination, output);
        trace_listing_free(&destination.old);
        trace_list(path, &destination.old);
        destination_clear(&destination);
        destination_free(&destination);
        rmdir(path);
    }
    if (output)
        fclose(output);
    free(path);
    return has_room;
}

/* The probe runs with the adapters loaded, and prints a verdict and a text on each line. */
static void check_with_probe(const char *runtime, const char *probe, const char *no_adapter)
{
    if (!is_installed(probe)) {
        say_as("absent", runtime, format_string("%s", no_adapter));
        return;
    }
    char *arguments[] = {installed_path(probe), NULL};
    FILE *output = program_capture(arguments, &(struct injection){.filters = &(struct filters){0}});
    char *line = NULL;
    bool has_spoken = false;
    for (size_t capacity = 0; output && getline(&line, &capacity, output) > 0; has_spoken = true) {
        char *text = line;
        const char *verdict = strsep(&text, " ");
        say_as(verdict, runtime, format_string("%s", text ? strsep(&text, "\n") : ""));
    }
    if (!has_spoken)
        say(false, runtime, format_string("a driver crashed or hung when it was tried"));
    if (output)
        fclose(output);
    free(line);
    free(arguments[0]);
}

static void check_openmp(void)
{
    if (is_installed(OPENMP_TOOL_FILE))
        say(true, "openmp",
            format_string("programs on LLVM's libomp can be traced; GCC's libgomp has no interface for it"));
    else
        say_as("absent", "openmp", format_string(NO_ADAPTER("OpenMP", "omp-tools.h")));
}

static int run(const struct invocation *invocation)
{
    (void)invocation;
    setvbuf(stdout, NULL, _IOLBF, 0);
    check_clock();
    check_counters();
    bool is_checked = check_opencl();
    check_with_probe("vulkan", VULKAN_PROBE_FILE, NO_ADAPTER("Vulkan", "the Vulkan headers"));
    check_openmp();
    check_with_probe("hip", HIP_PROBE_FILE, NO_ADAPTER("HIP", "the HIP headers"));
    check_with_probe("cuda", CUDA_PROBE_FILE, NO_ADAPTER("CUDA", "the CUPTI headers"));
    return is_checked ? EXIT_SUCCESS : STATUS_FAILED;
}

const struct cli_command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "Say which runtimes and devices can be traced here, and how to mend the rest",
    .failure_status = STATUS_FAILED,
    .run = run,
};
