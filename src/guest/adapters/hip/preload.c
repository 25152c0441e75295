/* The library that is preloaded where HIP offers no table: it finds HIP, and loads the adapter. */
#include "adapters/hip/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define HIP_FILE_PREFIX "libamdhip64"
#define ADAPTER_FILE "libpitot-hip.so"

union hip_table preload_table;

/* AddressSanitizer stops a program in which it is not the first library, lest another hide its malloc(). */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the name is the sanitizer's */
PITOT_API const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int note_if_hip(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    const char *slash = strrchr(object->dlpi_name, '/');
    if (strncmp(slash ? slash + 1 : object->dlpi_name, HIP_FILE_PREFIX, strlen(HIP_FILE_PREFIX)) != 0)
        return 0;
    snprintf(path, PATH_MAX, "%s", object->dlpi_name);
    return 1;
}

/* RTLD_NEXT would miss a HIP that came with a plug-in, such as a module of Python. */
static void *open_hip(void)
{
    char path[PATH_MAX];
    return dl_iterate_phdr(note_if_hip, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* By its version, which is what vouches for its signature. A library that the user preloads is still called. */
static void *find(void *library, const char *name, const char *version)
{
    if (!name || !version)
        return NULL;
    void *function = dlvsym(library ? library : RTLD_NEXT, name, version);
    void *next = function && library && function == dlsym(library, name) ? dlsym(RTLD_NEXT, name) : NULL;
    return next ? next : function;
}

static void offer_to_adapter(void *library, union hip_table *table)
{
    Dl_info self;
    const char *slash = dladdr(&preload_table, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/" ADAPTER_FILE, (int)(slash - self.dli_fname), self.dli_fname);
    void *adapter = dlopen(path, RTLD_NOW);
    __typeof__(pitot_hip_interpose) *interpose = adapter ? dlsym(adapter, "pitot_hip_interpose") : NULL;
    if (interpose)
        interpose(library, table);
    else
        fprintf(stderr, "pitot: warning: HIP cannot be traced: %s\n", dlerror());
}

/* Threads that race all do the work, with one result: to wait for one that needs the loader's lock could hang. */
void preload_start(void)
{
    int saved_errno = errno;
    void *library = open_hip();
    union hip_table table = {.size = sizeof table};
    for (size_t i = 0; i < HIP_FUNCTION_COUNT; i++) {
        const struct hip_symbol *symbol = &hip_symbols[i];
        void *function = find(library, symbol->name, symbol->version);
        table.functions[i] = function ? function : find(library, symbol->second_name, symbol->version);
    }
    /* A HIP that can offer its table does so at any first call. This one does not start the runtime. */
    if (table.hipApiName)
        table.hipApiName(0);
    offer_to_adapter(library, &table);
    for (size_t i = 0; i < HIP_FUNCTION_COUNT; i++)
        __atomic_store_n(&preload_table.functions[i], table.functions[i], __ATOMIC_RELEASE);
    dlerror();
    errno = saved_errno;
}
