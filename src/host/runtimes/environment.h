/* The environment of a program that is yet to be started. */
#ifndef RUNTIMES_ENVIRONMENT_H
#define RUNTIMES_ENVIRONMENT_H

#include "base/array.h"

struct environment {
    ARRAY(char *) entries; /* as exec takes them, with a NULL after the last */
};

/* A copy of this process's own. */
struct environment environment_inherit(void);
void environment_free(struct environment *environment);

/* NULL if it is not set. Valid until that variable changes. */
const char *environment_get(const struct environment *environment, const char *variable);

/* A NULL value unsets it. */
void environment_set(struct environment *environment, const char *variable, const char *value);

/* These three take over the path. The first leaves a value that the user has set. The others are for lists with colons,
 * and keep the user's own entries: one who has listed the path chose its place. */
void environment_set_default(struct environment *environment, const char *variable, char *path);
void environment_prepend(struct environment *environment, const char *variable, char *path);
void environment_append(struct environment *environment, const char *variable, char *path);

/* From each of the lists, whose names have commas between them. */
void environment_drop_paths_under(struct environment *environment, const char *variables, const char *folder);

#endif
