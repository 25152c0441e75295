/* How Pitot gets into a program. */
#include "recorder/injection.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "support/messages.h"

char *installed_path(const char *name)
{
    char *executable = realpath("/proc/self/exe", NULL);
    if (executable)
        *strrchr(executable, '/') = '\0';
    char *path = format_string("%s/" PRIVATE_DIRECTORY_FROM_BIN "/%s", executable ? executable : ".", name);
    free(executable);
    char *tidy = realpath(path, NULL);
    if (!tidy)
        return path;
    free(path);
    return tidy;
}

bool is_installed(const char *name)
{
    char *path = installed_path(name);
    bool is_there = access(path, R_OK) == 0;
    free(path);
    return is_there;
}

bool injection_check(void)
{
    char *agent = installed_path(AGENT_FILE);
    bool is_usable = true;
    if (access(agent, R_OK) != 0)
        is_usable = fail("this installation is incomplete: '%s': %s", agent, strerror(errno));
    else if (strchr(agent, ':'))
        is_usable = fail("Pitot cannot be loaded from a path with ':' in it; move it away from '%s'", agent);
    free(agent);
    return is_usable;
}

static void set_or_unset(const char *variable, const char *value)
{
    must((value ? setenv(variable, value, 1) : unsetenv(variable)) == 0);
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

/* Puts an installed file first in a list that keeps the user's own entries. One who has listed it chose its place. */
static void prepend_installed(const char *variable, const char *name)
{
    char *path = installed_path(name);
    const char *list = getenv(variable);
    if (!list || !*list) {
        set_or_unset(variable, path);
    } else if (!lists_path(list, path)) {
        char *longer = format_string("%s:%s", path, list);
        set_or_unset(variable, longer);
        free(longer);
    }
    free(path);
}

void injection_apply(const struct filters *filters, const struct recorder_address *recorder)
{
    /* The first layer is the nearest to the driver, so the user's layers do not see what ours adds. */
    if (is_installed(OPENCL_LAYER_FILE) && (!filters->runtimes || list_has_name(filters->runtimes, "opencl"))) {
        prepend_installed("OPENCL_LAYERS", OPENCL_LAYER_FILE);
        set_or_unset("PITOT_RECORD_OPENCL_LAYERS", getenv("OPENCL_LAYERS"));
    }
    if (!recorder)
        return;

    prepend_installed("PITOT_TOOLS", AGENT_FILE);
    char *address = format_string("%" PRIx64 ":%" PRIx64, recorder->socket, recorder->token);
    set_or_unset(SETTING_RECORDER, address);
    free(address);
    set_or_unset(SETTING_RUNTIMES, filters->runtimes);
    set_or_unset(SETTING_KERNEL, filters->kernel);
    set_or_unset(SETTING_EXCLUDE_KERNEL, filters->exclude_kernel);
    set_or_unset(SETTING_NO_CALLS, filters->omits_calls ? "1" : NULL);
}
