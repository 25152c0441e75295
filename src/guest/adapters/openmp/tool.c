/* The OpenMP adapter's entry point, and its operations. OMPT has no table of functions: constructs stand for calls. */
#include "adapters/openmp/tool.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum {
    MAX_SHUTDOWN_FRAMES = 16
};

pitot_runtime *openmp_runtime;
static atomic_bool is_exiting;

static const pitot_parameter on_device[] = {{"device_num", PITOT_TYPE_SIGNED}, {"bytes", PITOT_TYPE_UNSIGNED}};

static const pitot_operation_info operations[OPERATION_COUNT] = {
    [WAIT_AT_BARRIER] = {.name = "omp_barrier"},
    [WAIT_AT_IMPLICIT_BARRIER] = {.name = "omp_implicit_barrier"},
    [WAIT_AT_REGION_END] = {.name = "omp_parallel_join"},
    [WAIT_FOR_TASKS] = {.name = "omp_taskwait"},
    [WAIT_FOR_TASK_GROUP] = {.name = "omp_taskgroup"},
    [WAIT_FOR_CRITICAL] = {.name = "omp_critical"},
    [WAIT_FOR_LOCK] = {.name = "omp_set_lock"},
    [WAIT_FOR_ORDERED] = {.name = "omp_ordered"},
    [WAIT_FOR_ATOMIC] = {.name = "omp_atomic"},
    [TARGET] = {"omp_target", on_device, .parameter_count = 1},
    [TARGET_ENTER_DATA] = {"omp_target_enter_data", on_device, .parameter_count = 1},
    [TARGET_EXIT_DATA] = {"omp_target_exit_data", on_device, .parameter_count = 1},
    [TARGET_UPDATE] = {"omp_target_update", on_device, .parameter_count = 1},
    [TARGET_ALLOC] = {"omp_target_alloc", on_device, 2, .role = PITOT_ROLE_MEMORY},
    [TARGET_FREE] = {"omp_target_free", on_device, 1, .role = PITOT_ROLE_MEMORY},
    [TARGET_MEMCPY] = {"omp_target_memcpy", on_device, .parameter_count = 2},
};

static pitot_runtime_info info = {sizeof info, "openmp", .operations = operations, .operation_count = OPERATION_COUNT,
                                  .handle = &openmp_runtime};

static void note_exit(void)
{
    is_exiting = true;
}

static int initialize(ompt_function_lookup_t lookup, int host_device, ompt_data_t *data)
{
    (void)host_device;
    (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!set || pitot_runtime_register(&info) != PITOT_OK)
        return 0;
    (void)atexit(note_exit);
    call_sites_initialize((uintptr_t)set);
    regions_subscribe(set);
    locks_subscribe(set);
    targets_subscribe(set);
    targets_check_connection();
    return 1;
}

/* As at dlclose(), and at an exit that runs the destructors before our handler: one that was set before main(). */
static bool is_called_by_loader(void)
{
    void *frames[MAX_SHUTDOWN_FRAMES];
    int count = backtrace(frames, MAX_SHUTDOWN_FRAMES);
    for (int i = 0; i < count; i++) {
        Dl_info place;
        if (dladdr(frames[i], &place) && (uintptr_t)place.dli_fbase == getauxval(AT_BASE))
            return true;
    }
    return false;
}

/* The runtime starts again after a hard pause, but never with a tool. */
static void finalize(ompt_data_t *data)
{
    (void)data;
    if (!is_exiting && !is_called_by_loader())
        (void)pitot_runtime_warn(openmp_runtime,
                                 "OpenMP is not recorded after omp_pause_hard, since the runtime then drops "
                                 "its tool for good; omp_pause_soft keeps it");
}

/* NOLINTNEXTLINE(readability-redundant-declaration): older versions of omp-tools.h lack it, or do not export it */
PITOT_API ompt_start_tool_result_t *ompt_start_tool(unsigned int version, const char *runtime);
ompt_start_tool_result_t *ompt_start_tool(unsigned int version, const char *runtime)
{
    (void)runtime;
    static ompt_start_tool_result_t result = {.initialize = initialize, .finalize = finalize};
    info.version = version;
    return &result;
}
