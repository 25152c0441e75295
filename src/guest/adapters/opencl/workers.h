/* Finds the threads on which a CPU device runs its kernels. The loader has started them before any layer is there to
 * watch, so they are asked: a native kernel for each compute unit notes its thread, and waits for the others. */
#ifndef ADAPTERS_OPENCL_WORKERS_H
#define ADAPTERS_OPENCL_WORKERS_H

#include <sys/types.h>

#include "adapters/opencl/layer.h"

struct workers {
    const pid_t *threads; /* they last as long as the process */
    size_t count;
};

/* Returns NULL, or why they cannot be told from the program's own. A sub-device has those of its root. Until they have
 * been found once, it may take two seconds if the device is busy. */
const char *workers_find(cl_device_id device, struct workers *workers);

#endif
