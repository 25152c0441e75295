/* A small program that tries OpenCL on this machine, for `pitot doctor` and to explain an empty trace. It is a process
 * of its own because a broken driver may crash or hang it.
 *
 * Usage: pitot-probe-opencl list|run [LOADER]. It prints a finding a line: a key, a space and a value.
 * With "run" it also fills a buffer on each device. */
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "adapters/opencl/api.h"

enum {
    MAX_HANDLES = 64,
    NAME_BYTES = 1024,
    BUFFER_BYTES = 4096,
    PATIENCE_SECONDS = 20,
};

static void *loader;

#define CALL(function) ((__typeof__(function) *)dlsym(loader, #function))

static int is_our_layer(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return strstr(library->dlpi_name, "libpitot-opencl") != NULL;
}

static cl_int fill_a_buffer(cl_device_id device)
{
    static const cl_int pattern = 0;
    cl_int status = CL_SUCCESS;
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, &status);
    cl_command_queue queue = context ? CALL(clCreateCommandQueue)(context, device, 0, &status) : NULL;
    cl_mem buffer = queue ? CALL(clCreateBuffer)(context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL, &status) : NULL;
    if (buffer) {
        status = CALL(clEnqueueFillBuffer)(queue, buffer, &pattern, sizeof pattern, 0, BUFFER_BYTES, 0, NULL, NULL);
        CALL(clFinish)(queue);
        CALL(clReleaseMemObject)(buffer);
    }
    if (queue)
        CALL(clReleaseCommandQueue)(queue);
    if (context)
        CALL(clReleaseContext)(context);
    return status;
}

static void probe_platform(cl_platform_id platform, bool runs_work)
{
    char name[NAME_BYTES] = "";
    CALL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    printf("platform %s\n", name);
    cl_device_id devices[MAX_HANDLES];
    cl_uint count = 0;
    CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, MAX_HANDLES, devices, &count);
    for (cl_uint i = 0; i < count && i < MAX_HANDLES; i++) {
        CALL(clGetDeviceInfo)(devices[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        cl_int status = runs_work ? fill_a_buffer(devices[i]) : CL_SUCCESS;
        if (status == CL_SUCCESS)
            printf("device %s\n", name);
        else
            printf("broken-device %s (OpenCL error %d)\n", name, status);
    }
}

int main(int argc, char **argv)
{
    alarm(PATIENCE_SECONDS);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    loader = dlopen(argc > 2 ? argv[2] : "libOpenCL.so.1", RTLD_NOW);
    Dl_info place;
    if (!loader || !CALL(clGetPlatformIDs) || !dladdr((void *)CALL(clGetPlatformIDs), &place)) {
        printf("no-loader\n");
        return 0;
    }
    printf("loader %s\n", place.dli_fname);

    cl_platform_id platforms[MAX_HANDLES];
    cl_uint count = 0;
    CALL(clGetPlatformIDs)(MAX_HANDLES, platforms, &count);
    if (dl_iterate_phdr(is_our_layer, NULL))
        printf("layer-loaded\n");
    for (cl_uint i = 0; i < count && i < MAX_HANDLES; i++)
        probe_platform(platforms[i], argc > 1 && strcmp(argv[1], "run") == 0);
    printf("finished\n");
    return 0;
}
