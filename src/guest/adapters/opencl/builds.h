/* What a build builds. Arguments may be invalid. */
#ifndef ADAPTERS_OPENCL_BUILDS_H
#define ADAPTERS_OPENCL_BUILDS_H

#include "adapters/opencl/layer.h"

/* A hash of the program's source, the options and the devices. 0 if it has no source. */
uint64_t build_content(cl_program program, cl_uint device_count, const cl_device_id *devices, const char *options);

/* The same, with the embedded headers of a compile. */
uint64_t with_headers(uint64_t content, cl_uint count, const cl_program *headers, const char **names);

#endif
