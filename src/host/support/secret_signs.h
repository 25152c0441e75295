/* What tells a secret from an ordinary value: the name that it is given, or its own shape. */
#ifndef SUPPORT_SECRET_SIGNS_H
#define SUPPORT_SECRET_SIGNS_H

#include <stdbool.h>
#include <stddef.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NAME_LETTERS LETTERS_AND_DIGITS "_-."

/* Part of a string. */
struct piece {
    const char *start;
    size_t length;
};

/* `name` is that of an option, a variable, a header or, with `is_in_url`, a query's parameter. */
bool is_secret_setting(struct piece name, struct piece value, bool is_in_url);

/* The length of the well-known kind of token that `text` begins with, or 0. */
size_t known_token_length(const char *text);

#endif
