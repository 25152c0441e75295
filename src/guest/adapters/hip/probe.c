/* A small program that looks at HIP, for `pitot doctor`. It is a process of its own because a broken driver may crash
 * or hang it. It prints a finding a line: "ok", "absent" or "PROBLEM", a space, and the text. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <hip/hip_runtime_api.h>

#include "adapters/hip/releases.h"
#include "base/compiler.h"

enum {
    NAME_BYTES = 256,
    PATIENCE_SECONDS = 20,
};

#define FIND(function) ((__typeof__(function) *)dlsym(library, #function))

static void *open_hip(void)
{
    static const char *const names[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                        "/opt/rocm/lib/libamdhip64.so"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !library; i++)
        library = dlopen(names[i], RTLD_LAZY);
    return library;
}

static void describe_runtime(void *library)
{
    unsigned release = release_of_library(library);
    int version = 0;
    if (!release && FIND(hipRuntimeGetVersion)(&version) == hipSuccess)
        release = release_of_version(version);
    struct link_map *map;
    bool offers_table = dlsym(library, "rocprofiler_register_library_api_table") && release_has_known_table(release);
    printf("ok runtime %s: calls are traced %s\n", dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "",
           offers_table ? "through its table, however a program loads it"
                        : "in code that links it, but not through dlsym, since it offers no table");
    char obstacle[OBSTACLE_BYTES];
    release_describe_obstacle(release, obstacle);
    if (release_call_data_bytes(release))
        printf("ok HIP %u.%u reports kernels and copies in a layout that this build knows\n",
               release / RELEASES_PER_MAJOR, release % RELEASES_PER_MAJOR);
    else
        printf("absent %s\n", obstacle);
}

static void list_devices(void *library)
{
    int count = 0;
    if (FIND(hipGetDeviceCount)(&count) != hipSuccess || count < 1)
        puts(access("/dev/kfd", F_OK) != 0 ? "absent HIP finds no device: the amdgpu driver has made no /dev/kfd"
                                           : "absent HIP finds no device: check the rights to /dev/kfd, and rocminfo");
    for (int i = 0; i < count; i++) {
        char name[NAME_BYTES] = "";
        (void)FIND(hipDeviceGetName)(name, sizeof name - 1, i);
        printf("ok device %s\n", name);
    }
}

int main(void)
{
    alarm(PATIENCE_SECONDS);
    void *library = open_hip();
    if (!library)
        return puts("absent there is no HIP runtime on the library path; install ROCm, or on Debian libamdhip64-5") < 0;
    if (!FIND(hipRuntimeGetVersion) || !FIND(hipGetDeviceCount) || !FIND(hipDeviceGetName))
        return puts("PROBLEM libamdhip64 lacks HIP's functions; take the folder of that stub off the library path") < 0;
    describe_runtime(library);
    list_devices(library);
    return 0;
}
