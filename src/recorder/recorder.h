/* One recording: launch the program, take in each process that offers a segment, and watch them all end. */
#ifndef RECORDER_RECORDER_H
#define RECORDER_RECORDER_H

#include "recorder/destination.h"
#include "recorder/injection.h"

struct record_options {
    char *const *arguments;
    struct filters filters;
    struct tool_list tools;
    int64_t duration_ns; /* 0 for no limit */
    int output;          /* as in struct program */
};

struct record_result {
    int status; /* for `pitot record` to exit with */
    bool has_trace;
    size_t unfinished; /* calls and commands that never ended */
};

struct record_result recorder_run(const struct record_options *options, struct destination *destination);

#endif
