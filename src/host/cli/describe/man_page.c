/* A command's section of the man page. */
#include <stdio.h>

#include "cli/describe/forms.h"

/* Left to itself, roff would make a hyphen of a minus and curl an apostrophe, and no shell takes those. */
static void print_text(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (; *text; text++) {
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
    fputs(after, stdout);
}

static void print_option(const struct cli_option *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    print_text("\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        print_text(" \\fI", option->value, "\\fR");
    print_text("\n\\&", option->help, "\n");
}

void describe_for_man(const struct cli_command *command)
{
    print_text(".SS \"pitot ", command->name, command->option_count ? " [OPTIONS]" : "");
    print_text(*command->operands ? " " : "", command->operands, "\"\n");
    print_text("\\&", command->summary, ".\n");
    for (size_t i = 0; i < command->option_count; i++)
        print_option(&command->options[i]);
}
