/* Why a formula cannot be read or used. */
#ifndef METRICS_PROBLEM_H
#define METRICS_PROBLEM_H

#include <stdbool.h>

#include <pitot/runtime.h>

#include "base/compiler.h"

enum {
    PROBLEM_BYTES = 768
};

enum problem_kind {
    PROBLEM_INVALID, /* on every device */
    PROBLEM_UNKNOWN_NAME,
    PROBLEM_UNAVAILABLE, /* with these inputs */
    PROBLEM_MEMORY,
};

struct problem {
    enum problem_kind kind;
    char text[PROBLEM_BYTES];
    char unknown_name[PITOT_MAX_IDENTIFIER + 1]; /* only of a PROBLEM_UNKNOWN_NAME */
};

PRINTF_LIKE(3) void problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...);

/* Both give false, for the caller to return. */
#define refuse(...) (problem_set(__VA_ARGS__), false)
#define refuse_for_memory(problem) refuse(problem, PROBLEM_MEMORY, "no memory for a formula")

#endif
