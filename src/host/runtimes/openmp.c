/* OpenMP: a tool of LLVM's runtime, through OMPT. */
#include <string.h>

#include "runtimes/installation.h"
#include "runtimes/linkage.h"
#include "runtimes/runtime.h"
#include "support/messages.h"

#define TOOL_FILE "libpitot-openmp.so"
#define NOT_BUILT NO_ADAPTER("OpenMP", "omp-tools.h")

extern const struct known_runtime known_openmp;

/* Where the program's offload library must find libomp.so, or it reports nothing. For free(); NULL if it has none. */
static char *find_library_directory(char *const *arguments)
{
    char *linked = programs_need(arguments, "libomptarget") ? programs_library(arguments, "libomp.so") : NULL;
    char *directory = linked ? realpath(linked, NULL) : NULL;
    if (directory)
        *strrchr(directory, '/') = '\0';
    free(linked);
    return directory;
}

/* OpenMP takes one tool, and the user's own comes first. */
static void enter(const struct entry *entry)
{
    if (!is_installed(TOOL_FILE))
        return;
    environment_append(entry->environment, "OMP_TOOL_LIBRARIES", installed_path(TOOL_FILE));
    char *directory = find_library_directory(entry->arguments);
    if (directory)
        environment_append(entry->environment, "LD_LIBRARY_PATH", directory);
}

static char *explain(const struct empty_run *run)
{
    if (programs_link(run->arguments, "libgomp.so"))
        return format_string(
            "the program uses GCC's libgomp, which has no interface for tools; run it on LLVM's runtime, "
            "as 'pitot record -- env LD_PRELOAD=libomp.so.5 PROGRAM' (on Debian, install libomp5)");
    if (!programs_link(run->arguments, "libomp.so"))
        return NULL;
    if (!is_installed(TOOL_FILE))
        return format_string(NOT_BUILT);
    return format_string(
        "the program ran no OpenMP construct, or OMP_TOOL is off, or OMP_TOOL_LIBRARIES names another tool");
}

static void check(struct checkup *checkup)
{
    if (is_installed(TOOL_FILE))
        checkup->say(VERDICT_OK, known_openmp.name,
                     format_string("programs on LLVM's libomp can be traced; GCC's libgomp has no interface for it"));
    else
        checkup->say(VERDICT_ABSENT, known_openmp.name, format_string(NOT_BUILT));
}

const struct known_runtime known_openmp = {
    .name = "openmp",
    .architectures = "openmp",
    .variables = "OMP_TOOL_LIBRARIES",
    .enter = enter,
    .sign = SIGN_INCIDENTAL,
    .explain = explain,
    .check = check,
    .advice.blocking_sync = "Use 'nowait' and 'depend'.",
    .advice.allocation_churn = "Put 'target data' around the loop, which also saves the transfers.",
};
