/* The environment of a program that is yet to be started. */
#include "runtimes/environment.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "support/messages.h"

static void terminate(struct environment *environment)
{
    must(array_push(&environment->entries, NULL));
    environment->entries.count--;
}

struct environment environment_inherit(void)
{
    struct environment environment = {0};
    for (char **entry = environ; entry && *entry; entry++)
        must(array_push(&environment.entries, must_have(strdup(*entry))));
    terminate(&environment);
    return environment;
}

void environment_free(struct environment *environment)
{
    ARRAY_EACH (entry, &environment->entries)
        free(*entry);
    array_free(&environment->entries);
}

static bool is_entry_of(const char *entry, const char *variable)
{
    return strncmp(entry, variable, strlen(variable)) == 0 && entry[strlen(variable)] == '=';
}

const char *environment_get(const struct environment *environment, const char *variable)
{
    ARRAY_EACH (entry, &environment->entries) {
        if (is_entry_of(*entry, variable))
            return *entry + strlen(variable) + 1;
    }
    return NULL;
}

void environment_set(struct environment *environment, const char *variable, const char *value)
{
    char *added = value ? format_string("%s=%s", variable, value) : NULL;
    size_t kept = 0;
    ARRAY_EACH (entry, &environment->entries) {
        if (is_entry_of(*entry, variable))
            free(*entry);
        else
            environment->entries.items[kept++] = *entry;
    }
    environment->entries.count = kept;
    must(!added || array_push(&environment->entries, added));
    terminate(environment);
}

void environment_set_default(struct environment *environment, const char *variable, char *path)
{
    if (!environment_get(environment, variable))
        environment_set(environment, variable, path);
    free(path);
}

static bool lists_path(const char *list, const char *path)
{
    const char *item;
    size_t length;
    while (list_next(&list, ':', &item, &length)) {
        if (length == strlen(path) && memcmp(item, path, length) == 0)
            return true;
    }
    return false;
}

static void add_to_list(struct environment *environment, const char *variable, char *path, bool goes_first)
{
    const char *list = environment_get(environment, variable);
    if (!list || !*list) {
        environment_set(environment, variable, path);
    } else if (!lists_path(list, path)) {
        char *longer = format_string("%s:%s", goes_first ? path : list, goes_first ? list : path);
        environment_set(environment, variable, longer);
        free(longer);
    }
    free(path);
}

void environment_prepend(struct environment *environment, const char *variable, char *path)
{
    add_to_list(environment, variable, path, true);
}

void environment_append(struct environment *environment, const char *variable, char *path)
{
    add_to_list(environment, variable, path, false);
}

static void drop_from_list(struct environment *environment, const char *variable, const char *folder)
{
    const char *given = environment_get(environment, variable);
    if (!given || !strstr(given, folder))
        return;
    char *old = must_have(strdup(given));
    environment_set(environment, variable, NULL);
    const char *item;
    size_t length;
    for (const char *list = old; list_next(&list, ':', &item, &length);) {
        bool is_under = strncmp(item, folder, strlen(folder)) == 0 && strchr("/:", item[strlen(folder)]);
        if (!is_under)
            environment_append(environment, variable, must_have(strndup(item, length)));
    }
    free(old);
}

void environment_drop_paths_under(struct environment *environment, const char *variables, const char *folder)
{
    const char *item;
    size_t length;
    while (list_next(&variables, ',', &item, &length)) {
        char *variable = must_have(strndup(item, length));
        drop_from_list(environment, variable, folder);
        free(variable);
    }
}
