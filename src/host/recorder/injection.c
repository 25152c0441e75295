/* How Pitot gets into a program. */
#include "recorder/injection.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "recorder/linkage.h"
#include "support/messages.h"

#define DEFAULT_CONFIG_DIRECTORIES "/etc/xdg" /* what an unset or empty XDG_CONFIG_DIRS means */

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

/* `what` names it for the user. */
static bool check_library(const char *what, const char *given)
{
    char *path = realpath(given, NULL);
    bool is_usable = true;
    if (!path || access(path, R_OK) != 0)
        is_usable = fail("cannot load %s '%s': %s", what, given, strerror(errno));
    else if (strchr(path, ':'))
        is_usable = fail("cannot load %s '%s': move it to a path with no ':' in it", what, path);
    free(path);
    return is_usable;
}

bool injection_check(const struct tool_list *tools)
{
    char *agent = installed_path(AGENT_FILE);
    bool is_usable = check_library("Pitot's own", agent);
    free(agent);
    for (size_t i = 0; i < tools->count && is_usable; i++)
        is_usable = check_library("the tool", tools->paths[i]);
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

/* Puts a path into a list that keeps the user's own entries; one who has listed it chose its place. Takes over the
 * path. */
static void add_to_list(const char *variable, char *path, bool goes_first)
{
    const char *list = getenv(variable);
    if (!list || !*list) {
        set_or_unset(variable, path);
    } else if (!lists_path(list, path)) {
        char *longer = format_string("%s:%s", goes_first ? path : list, goes_first ? list : path);
        set_or_unset(variable, longer);
        free(longer);
    }
    free(path);
}

static void prepend(const char *variable, char *path)
{
    add_to_list(variable, path, true);
}

static void drop_paths_under(const char *variable, const char *folder)
{
    const char *given = getenv(variable);
    if (!given || !strstr(given, folder))
        return;
    char *old = must_have(strdup(given));
    set_or_unset(variable, NULL);
    const char *item;
    size_t length;
    for (const char *list = old; list_next(&list, ':', &item, &length);) {
        bool is_under = strncmp(item, folder, strlen(folder)) == 0 && strchr("/:", item[strlen(folder)]);
        if (!is_under)
            add_to_list(variable, must_have(strndup(item, length)), false);
    }
    free(old);
}

/* An outer recording may come from another installation, whose adapters would report everything a second time. */
static void drop_outer_installation(void)
{
    static const char *const variables[] = {
        "PITOT_TOOLS",
        "OPENCL_LAYERS",
        "XDG_CONFIG_DIRS",
        "VK_IMPLICIT_LAYER_PATH",
        "OMP_TOOL_LIBRARIES",
        "LD_LIBRARY_PATH",
        "LD_PRELOAD",
        "CUDA_INJECTION64_PATH",
        "NVTX_INJECTION64_PATH",
        "ROCPROFILER_REGISTER_LIBRARY",
    };
    const char *tools = getenv("PITOT_TOOLS");
    const char *end = tools ? strstr(tools, "/" AGENT_FILE) : NULL;
    if (!end)
        return;
    const char *colon = memrchr(tools, ':', (size_t)(end - tools));
    const char *start = colon ? colon + 1 : tools;
    char *folder = must_have(strndup(start, (size_t)(end - start)));
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        drop_paths_under(variables[i], folder);
    free(folder);
}

bool filters_take_runtime(const struct filters *filters, const char *runtime)
{
    return !filters->runtimes || list_has_name(filters->runtimes, runtime);
}

char *openmp_directory_for(char *const *arguments)
{
    char *linked = programs_need(arguments, "libomptarget") ? programs_library(arguments, "libomp.so") : NULL;
    char *directory = linked ? realpath(linked, NULL) : NULL;
    if (directory)
        *strrchr(directory, '/') = '\0';
    free(linked);
    return directory;
}

/* An implicit layer needs none of the variables with which programs choose their own layers. The first that the loader
 * finds is the nearest to the program, and it searches the folders for configuration before those for data. */
static void apply_vulkan(void)
{
    const char *folders = getenv("XDG_CONFIG_DIRS");
    if (!folders || !*folders)
        set_or_unset("XDG_CONFIG_DIRS", DEFAULT_CONFIG_DIRECTORIES);
    prepend("XDG_CONFIG_DIRS", installed_path("."));
    if (getenv("VK_IMPLICIT_LAYER_PATH")) /* a loader that knows it searches nowhere else */
        prepend("VK_IMPLICIT_LAYER_PATH", installed_path(VULKAN_DIRECTORY));

    /* This outranks VK_LOADER_LAYERS_DISABLE, which a launch script may yet set. */
    const char *enabled = getenv("VK_LOADER_LAYERS_ENABLE");
    char *names =
        enabled && *enabled ? format_string("%s," VULKAN_LAYER_NAME, enabled) : format_string(VULKAN_LAYER_NAME);
    set_or_unset("VK_LOADER_LAYERS_ENABLE", names);
    free(names);
}

static void apply_adapters(const struct injection *injection)
{
    const struct filters *filters = injection->filters;
    /* The first layer is the nearest to the driver, so the user's layers do not see what ours adds. */
    if (is_installed(OPENCL_LAYER_FILE) && filters_take_runtime(filters, "opencl")) {
        prepend("OPENCL_LAYERS", installed_path(OPENCL_LAYER_FILE));
        set_or_unset("PITOT_RECORD_OPENCL_LAYERS", getenv("OPENCL_LAYERS"));
    }
    if (is_installed(VULKAN_DIRECTORY) && filters_take_runtime(filters, "vulkan"))
        apply_vulkan();
    /* CUDA and OpenMP each take one tool, and the user's own comes first. */
    if (is_installed(CUDA_ADAPTER_FILE) && filters_take_runtime(filters, "cuda")) {
        char *path = installed_path(CUDA_ADAPTER_FILE);
        must(setenv("CUDA_INJECTION64_PATH", path, 0) == 0);
        free(path);
    }
    if (is_installed(OPENMP_TOOL_FILE) && filters_take_runtime(filters, "openmp")) {
        add_to_list("OMP_TOOL_LIBRARIES", installed_path(OPENMP_TOOL_FILE), false);
        if (injection->openmp_directory)
            add_to_list("LD_LIBRARY_PATH", format_string("%s", injection->openmp_directory), false);
    }
}

bool injection_preloads_hip(const struct filters *filters, char *const *arguments)
{
    if (!is_installed(HIP_PRELOAD_FILE) || !filters_take_runtime(filters, "hip"))
        return false;
    /* With AMD's driver, any program may come to use HIP. Without it, there must be a better reason. */
    return filters->runtimes || access("/dev/kfd", F_OK) == 0 || programs_need(arguments, HIP_LIBRARY) ||
           (programs_interpret(arguments) && library_is_on_path(HIP_LIBRARY));
}

static void apply_hip(const struct filters *filters, char *const *arguments)
{
    /* AMD's register library takes one tool, and the user's own comes first. */
    if (is_installed(HIP_ADAPTER_FILE) && filters_take_runtime(filters, "hip") && !getenv("ROCP_TOOL_LIBRARIES")) {
        char *path = installed_path(HIP_ADAPTER_FILE);
        must(setenv("ROCPROFILER_REGISTER_LIBRARY", path, 0) == 0);
        free(path);
    }
    if (!injection_preloads_hip(filters, arguments))
        return;
    char *path = installed_path(HIP_PRELOAD_FILE);
    if (strchr(path, ' ')) { /* which would split it in LD_PRELOAD */
        add_to_list("LD_LIBRARY_PATH", installed_path("."), false);
        free(path);
        path = format_string(HIP_PRELOAD_FILE);
    }
    prepend("LD_PRELOAD", path);
    /* The library asks for this too, but a program's own defaults would hide that. */
    prepend("ASAN_OPTIONS", format_string("verify_asan_link_order=0"));
}

/* Our libraries share glibc's reserve of static TLS with those that the program opens, and one that finds it used up
 * fails to load. Two namespaces more than the default add 576 bytes. The tunable optional_static_tls would not do, as
 * libraries that can do without the reserve may take all that it adds. The last setting wins, so the user's does. */
static void add_static_tls(void)
{
    prepend("GLIBC_TUNABLES", format_string("glibc.rtld.nns=6"));
}

static void apply_counters(const struct counter_settings *counters)
{
    set_or_unset(SETTING_COUNTERS, counters->names);
    set_or_unset(SETTING_COUNTER_PASS, counters->pass);
    set_or_unset(SETTING_METRICS, counters->metrics);
    set_or_unset(SETTING_COUNTED_KERNEL, counters->kernel);
    set_or_unset(SETTING_UNCOUNTED_KERNEL, counters->exclude_kernel);
    set_or_unset(SETTING_COUNTED_ITERATIONS, counters->iterations);
    set_or_unset(SETTING_COUNTED_LAUNCHES, counters->launches);
    set_or_unset(SETTING_COUNTED_DEVICES, counters->devices);
}

void injection_apply(const struct injection *injection, char *const *arguments)
{
    const struct filters *filters = injection->filters;
    const struct tool_list *tools = &injection->tools;
    const struct recorder_address *recorder = injection->recorder;
    drop_outer_installation();
    apply_adapters(injection);
    if (!recorder) {
        set_or_unset("PITOT_TOOLS", NULL);
        return;
    }

    add_static_tls();
    apply_hip(filters, arguments);
    char *markers = installed_path(MARKERS_FILE);
    must(setenv("NVTX_INJECTION64_PATH", markers, 0) == 0); /* NVTX takes one tool, and the user's own comes first */
    free(markers);
    /* Not LD_PRELOAD, which would put a library into every program, and which AddressSanitizer refuses. */
    prepend("LD_LIBRARY_PATH", installed_path(ROCTX_DIRECTORY));
    for (size_t i = tools->count; i-- > 0;) {
        char *path = realpath(tools->paths[i], NULL); /* the program may change its directory */
        prepend("PITOT_TOOLS", path ? path : must_have(strdup(tools->paths[i])));
    }
    prepend("PITOT_TOOLS", installed_path(AGENT_FILE));
    char *address =
        format_string(ADDRESS_FORMAT, recorder->socket, recorder->token, recorder->pid, recorder->pid_namespace);
    set_or_unset(SETTING_RECORDER, address);
    free(address);
    set_or_unset(SETTING_RUNTIMES, filters->runtimes);
    set_or_unset(SETTING_KERNEL, filters->kernel);
    set_or_unset(SETTING_EXCLUDE_KERNEL, filters->exclude_kernel);
    set_or_unset(SETTING_RANGE, filters->range);
    set_or_unset(SETTING_PAUSED, filters->starts_paused ? "1" : NULL);
    set_or_unset(SETTING_NO_CALLS, filters->omits_calls ? "1" : NULL);
    set_or_unset(SETTING_STACKS, filters->takes_stacks ? "1" : NULL);
    set_or_unset("PITOT_RECORD_HASH_COPIES", filters->checks_copies ? "1" : NULL); /* for the adapters */
    apply_counters(&injection->counters);
}
