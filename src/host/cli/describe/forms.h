/* The forms in which a command is described. Each prints to stdout what its template needs for one command. */
#ifndef CLI_DESCRIBE_FORMS_H
#define CLI_DESCRIBE_FORMS_H

#include "cli/command.h"

void describe_for_man(const struct cli_command *command);
void describe_for_bash(const struct cli_command *command);
void describe_for_zsh(const struct cli_command *command);
void describe_for_fish(const struct cli_command *command);

#endif
