/* CUDA's runtime and driver functions, by CUPTI's callback id. The tables are generated from the installed headers. */
#ifndef ADAPTERS_CUDA_FUNCTIONS_H
#define ADAPTERS_CUDA_FUNCTIONS_H

#include <stddef.h>

#include <pitot/runtime.h>

#include "adapters/cuda/work.h"
#include "base/compiler.h"

struct block {
    uint64_t address;
    uint64_t bytes;
    bool ends_with_context; /* that of a pool does not */
};

/* Where an argument lies in the struct that CUPTI passes. */
struct field {
    uint16_t offset;
    uint16_t bytes;
};

/* The hooks may be NULL, and get that struct. */
struct function {
    const pitot_operation_info *operation; /* one of cuda_operations; NULL if it is not recorded */
    const struct field *fields;            /* one for each parameter */
    void (*describe)(const void *arguments, struct work *work);
    struct block (*allocated)(const void *arguments); /* after it has succeeded */
    bool launches;                                    /* kernels or copies */
    bool has_thread_stream;                           /* its default stream is the thread's own */
    bool releases;                                    /* the memory in its first argument */
    bool unmaps;                                      /* the range that its first two arguments give */
    bool destroys_context;
};

extern const struct function runtime_functions[CUPTI_RUNTIME_TRACE_CBID_SIZE];
extern const struct function driver_functions[CUPTI_DRIVER_TRACE_CBID_SIZE];
extern const pitot_operation_info *const cuda_operations;
extern const size_t cuda_operation_count;

#endif
