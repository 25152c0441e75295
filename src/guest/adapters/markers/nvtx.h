/* NVTX 3, through its injection interface. Its types are declared here so that a build needs no CUDA toolkit. */
#ifndef ADAPTERS_MARKERS_NVTX_H
#define ADAPTERS_MARKERS_NVTX_H

#include "adapters/markers/messages.h"
#include "base/private_api.h"
#include "base/symbols.h"

typedef void (*any_function)(void);

/* The handle of a domain, like that of a registered string, is a symbol. A domain's id is its stack. */
static inline uint32_t stack_of(const struct symbol *domain)
{
    return domain ? domain->id : STACK_NVTX;
}

struct payload {
    uint64_t schema;
    size_t size;
    const void *bytes;
};

/* The message in any of the payloads, else the name of a schema, else "". */
const char *name_of_payloads(struct name *name, const struct symbol *domain, const struct payload *payloads,
                             size_t count);

#endif
