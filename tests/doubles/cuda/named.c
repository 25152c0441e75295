/* A CUDA program for the doubles that names its devices and streams through NVTX. */
#include "double.h"

#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include "scenario.h"

#define OK(call) CHECK((int)(call) == 0)

static void launch(const char *kernel, cudaStream_t stream)
{
    double_register_kernel(kernel, kernel);
    OK(cudaLaunchKernel(kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, stream));
}

/* Each kernel is called what its stream should be. */
static void names(void)
{
    nvtxNameCuDeviceA(0, "left");
    cudaStream_t streams[2];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        OK(cudaStreamCreate(&streams[i]));
    nvtxNameCuStreamA(streams[0], "early");
    nvtxNameCudaStreamA(NULL, "usual");
    launch("early", streams[0]);
    launch("late", streams[1]);
    launch("usual", NULL);
    nvtxNameCudaStreamW(streams[1], L"late");
    OK(cudaDeviceSynchronize());

    OK(cudaSetDevice(1));
    launch("other", NULL);
    nvtxNameCudaStreamA(NULL, "other");
    nvtxNameCudaDeviceW(1, L"right");
    OK(cudaDeviceSynchronize());
}

const struct scenario scenarios[] = {SCENARIO(names), {0}};
