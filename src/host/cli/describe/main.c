/* Runs during the build. Prints a template, with a description of every command in place of its marked line. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/describe/forms.h"
#include "support/messages.h"

#define MARK "(the commands go here)"

static const struct form {
    const char *name;
    void (*describe)(const struct cli_command *command);
} forms[] = {
    {"man", describe_for_man},
    {"bash", describe_for_bash},
    {"zsh", describe_for_zsh},
    {"fish", describe_for_fish},
};

static bool fill_in(const char *path, const struct form *form)
{
    FILE *template = fopen(path, "r");
    if (!template)
        return fail("%s: %s", path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, template) > 0) {
        if (!strstr(line, MARK)) {
            fputs(line, stdout);
            continue;
        }
        for (size_t i = 0; i < cli_command_count; i++)
            form->describe(cli_commands[i]);
    }
    bool is_copied = !ferror(template) && fflush(stdout) == 0 && !ferror(stdout);
    free(line);
    fclose(template);
    return is_copied || fail("cannot copy %s", path);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < COUNT_OF(forms); i++) {
        if (strcmp(argv[1], forms[i].name) == 0)
            return fill_in(argv[2], &forms[i]) ? EXIT_SUCCESS : STATUS_FAILED;
    }
    complain("usage: pitot-describe man|bash|zsh|fish TEMPLATE");
    return STATUS_FAILED;
}
