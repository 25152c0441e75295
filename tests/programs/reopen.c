/* A program that is not linked to the loader, but opens and closes it. */
#include <dlfcn.h>

#include "adapters/opencl/api.h"
#include "scenario.h"

static void three_times(void)
{
    for (int i = 0; i < 3; i++) {
        void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
        CHECK(loader);
        cl_uint count = 0;
        ((__typeof__(clGetPlatformIDs) *)dlsym(loader, "clGetPlatformIDs"))(0, NULL, &count);
        printf("%u\n", count);
        dlclose(loader);
    }
}

const struct scenario scenarios[] = {SCENARIO(three_times), {0}};
