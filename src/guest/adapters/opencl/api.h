/* The whole OpenCL API, old and provisional functions included. The wrappers are generated from what this declares. */
#ifndef ADAPTERS_OPENCL_API_H
#define ADAPTERS_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include <CL/cl_ext.h>
#include <CL/cl_icd.h>

#endif
