/* A double for an OpenCL loader from before layers: it has one platform, and never looks at OPENCL_LAYERS. */
#include "adapters/opencl/api.h"

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define EXPORTED __attribute__((visibility("default")))

EXPORTED cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (platforms)
        *platforms = NULL;
    *num_platforms = 1;
    return CL_SUCCESS;
}

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    return CL_INVALID_VALUE;
}

EXPORTED cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                               cl_device_id *devices, cl_uint *num_devices)
{
    return CL_DEVICE_NOT_FOUND;
}
/* NOLINTEND(misc-unused-parameters) */
