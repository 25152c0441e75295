/* Extension functions. They bypass the loader's layers, so the address look-up hands out wrappers. */
#ifndef ADAPTERS_OPENCL_EXTENSIONS_H
#define ADAPTERS_OPENCL_EXTENSIONS_H

#include "adapters/opencl/layer.h"

enum {
    EXTENSION_TARGETS = 4
};

/* Each platform has its own function, and a wrapper is told of none. So there is an entry for each target. */
struct extension {
    const char *name;
    void *entries[EXTENSION_TARGETS];
    void *targets[EXTENSION_TARGETS]; /* set once, under the adapter's lock, before the entry is handed out */
};

/* Generated. The last has no name. */
extern struct extension opencl_extensions[];

/* Generated: whether the headers had cl_khr_command_buffer 0.9.5 or later, where the clCommand functions gained a
 * parameter. */
extern const bool opencl_commands_take_properties;

/* The platform's function for the extension call in progress. Entries set it, and the table's originals call it. */
extern FAST_THREAD_LOCAL void *extension_target;

/* What to give the program in place of `target`. */
void *extension_wrap(cl_platform_id platform, const char *name, void *target);

#endif
