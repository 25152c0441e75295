/* The `pitot` command: picks the subcommand. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "support/messages.h"

static void print_help(void)
{
    puts("Usage: pitot COMMAND [ARGUMENTS]\n\nA tracer and profiler for accelerator programs.\n");
    for (size_t i = 0; i < cli_command_count; i++)
        printf("  %-8s %s\n", cli_commands[i]->name, cli_commands[i]->summary);
    puts("\nStart with 'pitot record -- PROGRAM'. 'pitot COMMAND --help' lists a command's options.");
}

static int run(int count, char **arguments)
{
    for (size_t i = 0; i < cli_command_count; i++) {
        if (strcmp(arguments[0], cli_commands[i]->name) == 0)
            return command_main(cli_commands[i], count, arguments);
    }
    complain("unknown %s '%s'; see 'pitot --help'", arguments[0][0] == '-' ? "option" : "command", arguments[0]);
    return STATUS_FAILED;
}

static int follow_arguments(int argc, char **argv)
{
    if (argc < 2) {
        complain("a command is needed; see 'pitot --help'");
        return STATUS_FAILED;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("pitot " VERSION_TEXT);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2)
        return run(2, (char *[]){argv[2], "--help", NULL});
    if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_help();
        return EXIT_SUCCESS;
    }
    return run(argc - 1, argv + 1);
}

static bool flush_stdout(void)
{
    if (fflush(stdout) != 0)
        return fail("cannot write 'stdout': %s", strerror(errno));
    return !ferror(stdout) || fail("cannot write 'stdout'"); /* the cause of an earlier failure is gone */
}

int main(int argc, char **argv)
{
    int status = follow_arguments(argc, argv);
    return status != EXIT_SUCCESS || flush_stdout() ? status : STATUS_FAILED;
}
