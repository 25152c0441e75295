/* Words as a shell quotes them. */
#ifndef SUPPORT_SHELL_WORDS_H
#define SUPPORT_SHELL_WORDS_H

#include <stdio.h>

#define SHELL_SEPARATORS " \t\n;&|()"

/* With quotes only if it needs them. */
void shell_put_word(FILE *file, const char *word);

/* One line, for free(). `words` ends in NULL. */
char *shell_join(const char *const *words);

/* The word at `*cursor` without its quotes, for free(). Moves the cursor past it. An open quote runs to the end. */
char *shell_take_word(const char **cursor);

#endif
