/* The HIP that the adapter is attached to. */
#ifndef ADAPTERS_HIP_RUNTIME_H
#define ADAPTERS_HIP_RUNTIME_H

#include "adapters/hip/api.h"

/* Fixed before any wrapper can run. */
extern union hip_table hip_next;
extern void *hip_library;    /* a handle of dlopen(), or NULL */
extern unsigned hip_release; /* as in releases.h */

extern pitot_runtime *hip_runtime;

/* HIP calls some of its own public functions, and those calls are not the program's. */
extern FAST_THREAD_LOCAL bool hip_is_in_call;

#endif
