/* How Pitot gets into a program: the environment, and the installed files that it names. */
#ifndef RECORDER_INJECTION_H
#define RECORDER_INJECTION_H

#include "transport/segment.h"

#define ADAPTER_RUNTIMES "opencl,vulkan,openmp,hip,cuda"

#define AGENT_FILE "libpitot-agent.so"
#define CUDA_ADAPTER_FILE "libpitot-cuda.so"
#define CUDA_PROBE_FILE "pitot-probe-cuda"
#define HIP_ADAPTER_FILE "libpitot-hip.so"
#define HIP_LIBRARY "libamdhip64" /* AMD's own */
#define HIP_PRELOAD_FILE "libpitot-hip-preload.so"
#define HIP_PROBE_FILE "pitot-probe-hip"
#define MARKERS_FILE "libpitot-markers.so"
#define ROCTX_DIRECTORY "roctx" /* holds only links to the markers' library, under ROCTx's names */
#define OPENCL_LAYER_FILE "libpitot-opencl.so"
#define OPENCL_PROBE_FILE "pitot-probe-opencl"
#define OPENMP_TOOL_FILE "libpitot-openmp.so"
#define VULKAN_DIRECTORY "vulkan/implicit_layer.d" /* holds the layer's manifest */
#define VULKAN_LAYER_NAME "VK_LAYER_PITOT_trace"
#define VULKAN_PROBE_FILE "pitot-probe-vulkan"

/* What to record. A NULL filter lets everything through. */
struct filters {
    const char *runtimes;
    const char *kernel;
    const char *exclude_kernel;
    const char *range;
    bool starts_paused;
    bool omits_calls;
    bool takes_stacks;
    bool checks_copies;
};

/* What the agent counts in one run; nothing if it is zeroed. */
struct counter_settings {
    char *names;
    char *pass;
    const char *metrics;
    const char *kernel;
    const char *exclude_kernel;
    const char *iterations;
    const char *launches;
    const char *devices;
};

/* The user's own tools. */
struct tool_list {
    const char *const *paths;
    size_t count;
};

struct injection {
    const struct filters *filters;
    struct tool_list tools;
    struct counter_settings counters;
    const char *openmp_directory;            /* from openmp_directory_for(), or NULL */
    const struct recorder_address *recorder; /* NULL to load the adapters and no tool */
};

/* The path, for free(), of one of Pitot's private files. It is found from this executable, so the prefix may move. */
char *installed_path(const char *name);
bool is_installed(const char *name);

bool filters_take_runtime(const struct filters *filters, const char *runtime);

/* Where the program's offload library must find libomp.so, or it reports nothing. For free(); NULL if it has none. */
char *openmp_directory_for(char *const *arguments);

/* Says what is wrong if this installation cannot record, or a tool cannot be loaded. */
bool injection_check(const struct tool_list *tools);

/* Whether HIP's entry points are preloaded into this command, which is how a HIP that offers no table is traced. */
bool injection_preloads_hip(const struct filters *filters, char *const *arguments);

/* Changes the environment, so it is for a child that is about to exec `arguments`. */
void injection_apply(const struct injection *injection, char *const *arguments);

#endif
