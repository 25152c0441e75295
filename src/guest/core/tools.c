/* Finding and starting tools. */
#include "core/tools.h"

#include <dlfcn.h>
#include <string.h>

#include "core/buffers.h"
#include "core/threads.h"

/* The program's own, if it has one. Naming it here also makes the linker export it from the program. */
#pragma weak pitot_tool_initialize

typedef pitot_status (*tool_initializer)(pitot_tool *tool);

static pitot_tool *tools; /* in the order of their start */
static FAST_THREAD_LOCAL const pitot_tool *initializing;

static bool is_running(const pitot_tool *tool)
{
    pthread_mutex_lock(&core.lock);
    bool has_ended = tool->has_ended;
    pthread_mutex_unlock(&core.lock);
    return !has_ended;
}

static void end_tool(pitot_tool *tool)
{
    pthread_mutex_lock(&core.lock);
    tool->has_ended = true;
    core_set_started(core.started & ~tool->contexts);
    pthread_mutex_unlock(&core.lock);
}

static void finalize_tool(int exit_status, void *argument)
{
    (void)exit_status;
    pitot_tool *tool = argument;
    end_tool(tool);
    if (!threads_wait_for_sections())
        log_message(PITOT_LOG_WARNING, "a callback has run for over %d seconds; a tool is finalised regardless",
                    PATIENCE_SECONDS);
    buffers_close_all(tool);
    if (tool->finalize)
        tool->finalize(tool->finalize_user);
}

/* Not during its initialiser, so that the handler runs before the destructors of whatever is made there. */
bool tool_end_at_exit(pitot_tool *tool)
{
    if (tool == initializing)
        return true;
    if (!tool->is_finalised_at_exit)
        tool->is_finalised_at_exit = on_exit(finalize_tool, tool) == 0;
    return tool->is_finalised_at_exit;
}

static pitot_status check_initializing(const pitot_tool *tool, bool has_callback, const char *function)
{
    if (!tool || !has_callback)
        return FAILURE(PITOT_ERROR_ARGUMENT, "%s: a required argument is NULL", function);
    if (tool != initializing)
        return FAILURE(PITOT_ERROR_STATE, "%s: only the tool's pitot_tool_initialize() may call this", function);
    return PITOT_OK;
}

pitot_status pitot_tool_on_exit(pitot_tool *tool, void (*finalize)(void *user), void *user)
{
    pitot_status status = check_initializing(tool, finalize != NULL, __func__);
    if (status == PITOT_OK) {
        tool->finalize = finalize;
        tool->finalize_user = user;
    }
    return status;
}

pitot_status pitot_tool_on_table(pitot_tool *tool, pitot_table_callback wrap, void *user)
{
    pitot_status status = check_initializing(tool, wrap != NULL, __func__);
    if (status == PITOT_OK) {
        tool->wrap = wrap;
        tool->wrap_user = user;
    }
    return status;
}

static void start_tool(const char *name, tool_initializer initialize)
{
    pitot_tool **link = &tools;
    unsigned index = 0;
    for (; *link; link = &(*link)->next, index++) {
        if ((*link)->initialize == initialize)
            return;
    }
    pitot_tool *tool = *link = index < PITOT_MAX_TOOLS ? calloc(1, sizeof *tool) : NULL;
    if (!tool) {
        log_message(PITOT_LOG_WARNING, "no room for the tool %s; a process has at most %d", name, PITOT_MAX_TOOLS);
        return;
    }
    tool->initialize = initialize;
    tool->index = index;

    set_last_error("it gave no cause");
    initializing = tool;
    pitot_status status = initialize(tool);
    initializing = NULL;
    pthread_mutex_lock(&core.lock);
    if (status == PITOT_OK && (tool->finalize || tool->buffers.count) && !tool_end_at_exit(tool))
        status = FAILURE(PITOT_ERROR_MEMORY, "no memory for its finaliser");
    pthread_mutex_unlock(&core.lock);
    if (status == PITOT_OK)
        return;
    end_tool(tool);
    buffers_close_all(tool);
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
        if (pitot_tool_initialize)
            start_tool("in the program", pitot_tool_initialize);
    }
    for (const pitot_tool *tool = tools; tool; tool = tool->next) {
        if (is_running(tool))
            return true;
    }
    return false;
}

void tools_offer_table(const pitot_runtime_description *runtime, const char *name, void *table)
{
    for (const pitot_tool *tool = tools; tool; tool = tool->next) {
        if (tool->wrap && is_running(tool))
            tool->wrap(runtime, name, table, tool->wrap_user);
    }
}
