/* Words as a shell quotes them. */
#include "support/shell_words.h"

#include <string.h>

#include "base/array.h"
#include "support/messages.h"

static const char plain_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";

void shell_put_word(FILE *file, const char *word)
{
    if (*word && !word[strspn(word, plain_letters)]) {
        fputs(word, file);
        return;
    }
    fputc('\'', file);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", file);
        else
            fputc(*word, file);
    }
    fputc('\'', file);
}

char *shell_join(const char *const *words)
{
    char *line;
    size_t length;
    FILE *file = must_have(open_memstream(&line, &length));
    for (size_t i = 0; words[i]; i++) {
        if (i > 0)
            fputc(' ', file);
        shell_put_word(file, words[i]);
    }
    must(fclose(file) == 0);
    return line;
}

char *shell_take_word(const char **cursor)
{
    const char *text = *cursor;
    ARRAY(char) word = {0};
    for (char quote = '\0'; *text && (quote || !strchr(SHELL_SEPARATORS, *text)); text++) {
        if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '\'' || *text == '"'))
            quote = *text;
        else if (*text == '\\' && quote != '\'' && text[1])
            must(array_push(&word, *++text));
        else
            must(array_push(&word, *text));
    }
    must(array_push(&word, '\0'));
    *cursor = text;
    return word.items;
}
