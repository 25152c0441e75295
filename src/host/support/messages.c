/* The command's one way to complain. */
#include "support/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "support/progress.h"
#include "support/unicode.h"

static int failure_status = EXIT_FAILURE;

void complain(const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    must(length >= 0);

    char *printable = text_for_terminal(message, SIZE_MAX);
    progress_clear();
    fprintf(stderr, "pitot: %s\n", printable);
    free(printable);
    free(message);
}

void set_failure_status(int status)
{
    failure_status = status;
}

void give_up(void)
{
    _exit(failure_status);
}

void out_of_memory(void)
{
    fputs("pitot: out of memory\n", stderr);
    give_up();
}

char *format_string(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    must(length >= 0);
    return text;
}
