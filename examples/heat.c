/* A plain OpenCL program to profile: heat spreads over a plate, and the host looks at it now and then. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 1024,
    STEPS = 400,
    STEPS_PER_LOOK = 20
};

static const char *source =
    "kernel void diffuse(global const float *old, global float *new) {\n"
    "    size_t side = get_global_size(0) + 2, i = get_global_id(1) * side + get_global_id(0);\n"
    "    new[i] = (old[i - 1] + old[i + 1] + old[i - side] + old[i + side]) / 4;\n"
    "}\n"
    "kernel void warm_edge(global float *plate) { plate[get_global_id(0)] = 100; }\n";

static float plate[SIDE][SIDE];

static void check(cl_int status)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "heat: OpenCL error %d\n", status);
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel diffuse = clCreateKernel(program, "diffuse", NULL);
    cl_kernel warm_edge = clCreateKernel(program, "warm_edge", NULL);

    cl_mem plates[2];
    for (int i = 0; i < 2; i++) {
        plates[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof plate, NULL, NULL);
        check(clEnqueueWriteBuffer(queue, plates[i], CL_TRUE, 0, sizeof plate, plate, 0, NULL, NULL));
    }
    for (int step = 1; step <= STEPS; step++) {
        cl_mem old = plates[step % 2];
        cl_mem new = plates[1 - step % 2];
        check(clSetKernelArg(warm_edge, 0, sizeof(cl_mem), &old));
        check(clEnqueueNDRangeKernel(queue, warm_edge, 1, NULL, (size_t[]){SIDE}, NULL, 0, NULL, NULL));
        check(clSetKernelArg(diffuse, 0, sizeof(cl_mem), &old));
        check(clSetKernelArg(diffuse, 1, sizeof(cl_mem), &new));
        check(clEnqueueNDRangeKernel(queue, diffuse, 2, (size_t[]){1, 1}, (size_t[]){SIDE - 2, SIDE - 2}, NULL, 0, NULL,
                                     NULL));
        if (step % STEPS_PER_LOOK == 0)
            check(clEnqueueReadBuffer(queue, new, CL_TRUE, 0, sizeof plate, plate, 0, NULL, NULL));
    }
    printf("Ten rows from the warm edge it is %.1f degrees\n", plate[10][SIDE / 2]);

    clReleaseMemObject(plates[0]);
    clReleaseMemObject(plates[1]);
    clReleaseKernel(diffuse);
    clReleaseKernel(warm_edge);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
