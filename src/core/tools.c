/* Finding and starting tools. */
#include "core/tools.h"

#include <dlfcn.h>
#include <string.h>

#include "core/state.h"

typedef pitot_status (*tool_initializer)(pitot_tool *tool);

static pitot_tool *tools;
static ARRAY(tool_initializer) initializers_run;

static void start_tool(const char *name, tool_initializer initialize)
{
    ARRAY_EACH (earlier, &initializers_run) {
        if (*earlier == initialize)
            return;
    }
    pitot_tool *tool = calloc(1, sizeof *tool + strlen(name) + 1);
    if (!tool || !array_push(&initializers_run, initialize)) {
        free(tool);
        log_message(PITOT_LOG_WARNING, "no memory to start the tool %s", name);
        return;
    }
    tool->name = memcpy(tool + 1, name, strlen(name) + 1);
    tool->next = tools;
    tools = tool;

    set_last_error("it gave no cause");
    pitot_status status = initialize(tool);
    if (status == PITOT_OK)
        return;
    atomic_store(&tool->has_failed, true);
    atomic_fetch_and(&core.started, ~atomic_load(&tool->contexts));
    log_message(PITOT_LOG_WARNING, "the tool %s failed to start, with status %d: %s", name, (int)status,
                pitot_last_error());
}

/* A tool is never unloaded: its callbacks may run until the process ends. */
static void load_tool(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        log_message(PITOT_LOG_WARNING, "cannot load a tool named in PITOT_TOOLS: %s", dlerror());
        return;
    }
    tool_initializer initialize = (tool_initializer)dlsym(library, "pitot_tool_initialize");
    if (initialize)
        start_tool(path, initialize);
    else
        log_message(PITOT_LOG_WARNING, "%s is no tool: it does not define pitot_tool_initialize", path);
}

static void load_listed_tools(void)
{
    const char *setting = secure_getenv("PITOT_TOOLS");
    /* Copied, because a tool may change the environment. */
    char *list = setting ? strdup(setting) : NULL;
    char *position = NULL;
    for (char *path = list ? strtok_r(list, ":", &position) : NULL; path; path = strtok_r(NULL, ":", &position))
        load_tool(path);
    free(list);
}

bool tools_start(void)
{
    static bool has_run;
    if (!has_run) {
        has_run = true;
        load_listed_tools();
    }
    for (const pitot_tool *tool = tools; tool; tool = tool->next) {
        if (!atomic_load(&tool->has_failed))
            return true;
    }
    return false;
}
