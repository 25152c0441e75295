/* Keeps passwords, keys and tokens out of the command lines that traces store and reports show. */
#ifndef SUPPORT_SECRETS_H
#define SUPPORT_SECRETS_H

/* A shell needs no quotes around it, and masking it again changes nothing. */
#define SECRET_MASK "REDACTED"

/* A copy, for free(), of a line in a shell's syntax, with SECRET_MASK for each value that looks like a secret. A line
 * that has none comes back as it is. */
char *mask_secrets(const char *line);

#endif
