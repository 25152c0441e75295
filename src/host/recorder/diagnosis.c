/* What works on this machine, and so why a trace is empty. */
#include "recorder/diagnosis.h"

#include <string.h>

#include "recorder/linkage.h"
#include "recorder/program.h"
#include "support/messages.h"

#define CUDA_DRIVER "libcuda.so"
#define VULKAN_LOADER "libvulkan.so"
#define HIP_THROUGH_DLSYM "got HIP's functions from dlsym, which is seen only on AMD's builds of ROCm 6.2 and later"

static const char *after_key(const char *line, const char *key)
{
    size_t length = strlen(key);
    return strncmp(line, key, length) == 0 ? line + length : NULL;
}

void opencl_findings_read(struct opencl_findings *findings, FILE *file)
{
    *findings = (struct opencl_findings){0};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        *strchrnul(line, '\n') = '\0';
        if (!findings->loader && after_key(line, "loader "))
            findings->loader = must_have(strdup(after_key(line, "loader ")));
        if (after_key(line, "platform ") || after_key(line, "device ") || after_key(line, "broken-device "))
            must(array_push(&findings->lines, must_have(strdup(line))));
        findings->platform_count += after_key(line, "platform ") != NULL;
        findings->layer_was_loaded |= strcmp(line, "layer-loaded") == 0;
        findings->has_finished |= strcmp(line, "finished") == 0 || strcmp(line, "no-loader") == 0;
    }
    free(line);
}

void opencl_findings_free(struct opencl_findings *findings)
{
    ARRAY_EACH (line, &findings->lines)
        free(*line);
    array_free(&findings->lines);
    free(findings->loader);
}

char *opencl_obstacle(const struct opencl_findings *findings)
{
    if (!findings->has_finished)
        return format_string("an OpenCL driver crashed or hung when it was tried; check it with clinfo");
    if (!findings->loader)
        return format_string("there is no OpenCL loader (libOpenCL.so.1); on Debian, install ocl-icd-libopencl1");
    if (!findings->platform_count)
        return format_string("the OpenCL loader finds no platform; install your device's driver, or pocl-opencl-icd "
                             "to run on the CPU");
    if (!findings->layer_was_loaded)
        return format_string("the OpenCL loader %s does not load layers; have the program use ocl-icd 2.3 or later, "
                             "for instance through LD_PRELOAD or LD_LIBRARY_PATH",
                             findings->loader);
    return NULL;
}

char *find_mapped_loader(pid_t pid)
{
    char *maps = format_string("/proc/%d/maps", (int)pid);
    FILE *file = fopen(maps, "re");
    free(maps);
    char *loader = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (file && !loader && getline(&line, &capacity, file) > 0) {
        *strchrnul(line, '\n') = '\0';
        if (strstr(line, "/libOpenCL"))
            loader = must_have(strdup(strchr(line, '/')));
    }
    free(line);
    if (file)
        fclose(file);
    return loader;
}

static char *probe_for_obstacle(const char *loader)
{
    char *arguments[] = {installed_path(OPENCL_PROBE_FILE), "list", (char *)loader, NULL};
    FILE *output = program_capture(arguments, &(struct injection){.filters = &(struct filters){0}});
    free(arguments[0]);
    if (!output)
        return NULL;
    struct opencl_findings findings;
    opencl_findings_read(&findings, output);
    char *obstacle = opencl_obstacle(&findings);
    opencl_findings_free(&findings);
    fclose(output);
    return obstacle;
}

static char *explain_filters(const struct filters *filters)
{
    if (filters->range)
        return format_string("the program began no range named '%s' while it was not paused", filters->range);
    if (filters->starts_paused)
        return format_string("recording began paused, and the program did nothing after a resume");
    if (filters->runtimes && !filters_take_runtime(filters, "opencl"))
        return format_string("the program used no runtime named in '--runtime %s' (Pitot's own are " ADAPTER_RUNTIMES
                             ")",
                             filters->runtimes);
    return NULL;
}

static bool links(char *const *arguments, const char *library)
{
    char *path = programs_library(arguments, library);
    free(path);
    return path != NULL;
}

static char *explain_openmp(char *const *arguments)
{
    if (links(arguments, "libgomp.so"))
        return format_string(
            "the program uses GCC's libgomp, which has no interface for tools; run it on LLVM's runtime, "
            "as 'pitot record -- env LD_PRELOAD=libomp.so.5 PROGRAM' (on Debian, install libomp5)");
    if (!links(arguments, "libomp.so"))
        return NULL;
    if (!is_installed(OPENMP_TOOL_FILE))
        return format_string(NO_ADAPTER("OpenMP", "omp-tools.h"));
    return format_string(
        "the program ran no OpenMP construct, or OMP_TOOL is off, or OMP_TOOL_LIBRARIES names another tool");
}

static char *explain_hip(char *const *arguments, const struct filters *filters)
{
    bool is_linked = links(arguments, HIP_LIBRARY);
    if (!is_linked && !(filters->runtimes && strcmp(filters->runtimes, "hip") == 0))
        return NULL;
    if (!is_installed(HIP_ADAPTER_FILE))
        return format_string(NO_ADAPTER("HIP", "the HIP headers"));
    if (!injection_preloads_hip(filters, arguments))
        return format_string("the program made no HIP call, or only through a library of its own on a HIP that offers "
                             "no table; '--runtime hip' reaches those");
    return format_string("the program made no HIP call, or replaced LD_PRELOAD, or " HIP_THROUGH_DLSYM);
}

/* For free(), or NULL if there is none. */
static char *find_cuda_driver(char *const *arguments)
{
    char *driver = programs_library(arguments, CUDA_DRIVER);
    if (driver && strchr(driver, '/'))
        return driver;
    free(driver);
    return library_path(CUDA_DRIVER ".1");
}

/* The toolkit keeps its stub in a folder of this name. */
static bool is_cuda_stub(const char *driver)
{
    char *path = realpath(driver, NULL);
    bool is_stub = strstr(driver, "/stubs/") || (path && strstr(path, "/stubs/"));
    free(path);
    return is_stub;
}

/* A program that has the runtime linked in statically shows only by the name of the driver that it opens. */
static char *explain_cuda(char *const *arguments, const struct filters *filters)
{
    if (!(filters->runtimes && strcmp(filters->runtimes, "cuda") == 0) && !programs_mention(arguments, CUDA_DRIVER) &&
        !links(arguments, "libcuda"))
        return NULL;
    if (!is_installed(CUDA_ADAPTER_FILE))
        return format_string(NO_ADAPTER("CUDA", "the CUPTI headers"));
    const char *tool = getenv("CUDA_INJECTION64_PATH");
    if (tool && !strstr(tool, CUDA_ADAPTER_FILE))
        return format_string("CUDA takes one tool, and CUDA_INJECTION64_PATH already names '%s'; unset it", tool);
    char *driver = find_cuda_driver(arguments);
    char *cause;
    if (!driver)
        cause = format_string("there is no NVIDIA driver (" CUDA_DRIVER ".1), so CUDA never started; install one");
    else if (is_cuda_stub(driver))
        cause = format_string("%s is the toolkit's stub of the NVIDIA driver; take it off the library path", driver);
    else
        cause = format_string("the program never started CUDA, or the driver found no device; see 'pitot doctor'");
    free(driver);
    return cause;
}

/* Many programs open the loader themselves. One that links OpenCL too is left to the probe, which can tell more. */
static char *explain_vulkan(char *const *arguments, const struct filters *filters)
{
    if (!is_installed(VULKAN_DIRECTORY) ||
        !(programs_mention(arguments, VULKAN_LOADER) || links(arguments, VULKAN_LOADER)))
        return NULL;
    if (filters_take_runtime(filters, "opencl") && links(arguments, "libOpenCL.so"))
        return NULL;
    return format_string(
        "the program created no Vulkan instance, or the loader left Pitot's layer out, as it does if "
        "the program replaces XDG_CONFIG_DIRS or a settings file lists the layers; see 'pitot doctor'");
}

static char *explain_gpu_runtimes(char *const *arguments, const struct filters *filters)
{
    if (filters->range || filters->starts_paused || filters->omits_calls)
        return NULL;
    char *cause = filters_take_runtime(filters, "hip") ? explain_hip(arguments, filters) : NULL;
    if (!cause && filters_take_runtime(filters, "cuda"))
        cause = explain_cuda(arguments, filters);
    if (!cause && filters_take_runtime(filters, "vulkan"))
        cause = explain_vulkan(arguments, filters);
    return cause;
}

static char *find_cause(char *const *arguments, const struct filters *filters, const char *loader)
{
    char *cause = loader ? NULL : explain_gpu_runtimes(arguments, filters);
    if (!cause && !loader && filters_take_runtime(filters, "openmp"))
        cause = explain_openmp(arguments);
    if (cause || (cause = explain_filters(filters)))
        return cause;
    if (!is_installed(VULKAN_DIRECTORY) && links(arguments, VULKAN_LOADER))
        return format_string(NO_ADAPTER("Vulkan", "the Vulkan headers"));
    if (!is_installed(OPENCL_LAYER_FILE))
        return format_string(NO_ADAPTER("OpenCL", "the OpenCL headers"));
    if ((cause = probe_for_obstacle(loader)))
        return cause;
    if (filters->runtimes)
        return format_string("the program used no runtime named in '--runtime %s'", filters->runtimes);
    if (filters->omits_calls)
        return format_string("the program launched, copied and allocated nothing, and --no-calls left its calls out");
    return format_string("the program made no OpenCL call and used no other runtime that Pitot knows, or reached its "
                         "driver by another way than the system's loader, or cleared its environment, or ran in a "
                         "sandbox that hides the recorder%s",
                         programs_interpret(arguments) && library_is_on_path(HIP_LIBRARY) ? ", or " HIP_THROUGH_DLSYM
                                                                                          : "");
}

char *explain_empty_trace(char *const *arguments, const struct filters *filters, const char *loader)
{
    char *cause = find_cause(arguments, filters, loader);
    char *explanation = format_string("nothing was recorded: %s", cause);
    free(cause);
    return explanation;
}
