/* The command's one way to complain: a line on stderr, in which control characters are made harmless. */
#ifndef SUPPORT_MESSAGES_H
#define SUPPORT_MESSAGES_H

#include <stdbool.h>
#include <stdlib.h>

#include "base/compiler.h"

PRINTF_LIKE(1) void complain(const char *format, ...);

/* Says why something failed, and gives false for the caller to return. */
#define fail(...) (complain(__VA_ARGS__), false)

#define warn(...) complain("warning: " __VA_ARGS__)

/* The exit status for a failure that ends the command at once. */
void set_failure_status(int status);

_Noreturn void give_up(void);
_Noreturn void out_of_memory(void);

/* The command cannot go on without memory. These wrap whatever allocates. */
static inline void must(bool has_memory)
{
    if (UNLIKELY(!has_memory))
        out_of_memory();
}

static inline void *must_have(void *memory)
{
    if (UNLIKELY(!memory))
        out_of_memory();
    return memory;
}

#define NEW(type) ((type *)must_have(calloc(1, sizeof(type))))

/* A string for free(). */
PRINTF_LIKE(1) char *format_string(const char *format, ...);

#endif
