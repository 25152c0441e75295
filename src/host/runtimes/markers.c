/* NVTX and ROCTx. Their ranges are recorded whichever runtimes are. */
#include "runtimes/installation.h"
#include "runtimes/runtime.h"

#define MARKERS_FILE "libpitot-markers.so"
#define ROCTX_DIRECTORY "roctx" /* holds only links to the markers' library, under ROCTx's names */

static void enter(const struct entry *entry)
{
    /* NVTX takes one tool, and the user's own comes first. */
    environment_set_default(entry->environment, "NVTX_INJECTION64_PATH", installed_path(MARKERS_FILE));
    /* Not LD_PRELOAD, which would put a library into every program, and which AddressSanitizer refuses. */
    environment_prepend(entry->environment, "LD_LIBRARY_PATH", installed_path(ROCTX_DIRECTORY));
}

const struct known_runtime known_markers = {
    .variables = "NVTX_INJECTION64_PATH,LD_LIBRARY_PATH",
    .enter = enter,
};
