/* Why a formula cannot be read or used. */
#include "metrics/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...)
{
    char text[PROBLEM_BYTES]; /* an argument may be the previous text */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    problem->kind = kind;
    memcpy(problem->text, text, strlen(text) + 1);
}
