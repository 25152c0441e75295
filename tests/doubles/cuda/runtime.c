/* A double of libcudart.so.13, on top of the driver's double. A program that nvcc built can run on it. */
#include <pthread.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/compiler.h"
#include "double.h"

/* The first call starts the driver, and so the injection comes after its entry. */
#define ANY_CALL(symbol, kernel, arguments, result) \
    (cudaError_t) API_CALL(RUNTIME, symbol, kernel, arguments, start() ? (int)start() : (int)(result))
#define RUNTIME_CALL(symbol, result, ...) ANY_CALL(symbol, NULL, ARGUMENTS(symbol, __VA_ARGS__), result)

enum {
    MAX_KERNELS = 16,
    MAX_EVENTS = 16,
    PITCH_BYTES = 512,
};

struct CUevent_st {
    uint64_t ns;
};

static struct {
    const void *host_function;
    const char *name;
} kernels[MAX_KERNELS];
static size_t kernel_count;
static CUresult start_result;

static void start_driver(void)
{
    start_result = cuInit(0);
    (void)atexit(device_reset);
}

static CUresult start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
    return start_result;
}

void double_register_kernel(const void *host_function, const char *name)
{
    if (kernel_count == MAX_KERNELS)
        abort();
    kernels[kernel_count].host_function = host_function;
    kernels[kernel_count++].name = name;
}

const char *double_kernel_name(const void *host_function)
{
    for (size_t i = 0; i < kernel_count; i++) {
        if (kernels[i].host_function == host_function)
            return kernels[i].name;
    }
    abort();
}

static CUresult launch(const char *name, dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    device_context(true);
    return cuLaunchKernel((CUfunction)name, grid.x, grid.y, grid.z, block.x, block.y, block.z, (unsigned)shared_bytes,
                          stream, NULL, NULL);
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    return ANY_CALL(cudaLaunchKernel_v7000, double_kernel_name(func),
                    ARGUMENTS(cudaLaunchKernel_v7000, func, gridDim, blockDim, args, sharedMem, stream),
                    launch(double_kernel_name(func), gridDim, blockDim, sharedMem, stream));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args)
{
    return ANY_CALL(cudaLaunchKernelExC_v11060, double_kernel_name(func),
                    ARGUMENTS(cudaLaunchKernelExC_v11060, config, func, args),
                    config ? launch(double_kernel_name(func), config->gridDim, config->blockDim,
                                    config->dynamicSmemBytes, config->stream)
                           : CUDA_ERROR_INVALID_VALUE);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return RUNTIME_CALL(cudaGetDeviceCount_v3020, cuDeviceGetCount(count), count);
}

cudaError_t cudaSetDevice(int device)
{
    CUdevice found;
    return RUNTIME_CALL(cudaSetDevice_v3020,
                        cuDeviceGet(&found, device) ? cudaErrorInvalidDevice : (device_choose((uint32_t)found), 0),
                        device);
}

cudaError_t cudaGetLastError(void)
{
    return ANY_CALL(cudaGetLastError_v3020, NULL, NULL, cudaSuccess);
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return RUNTIME_CALL(cudaMalloc_v3020, cuMemAlloc((CUdeviceptr *)devPtr, size), devPtr, size);
}

cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height)
{
    return RUNTIME_CALL(cudaMallocPitch_v3020,
                        cuMemAlloc((CUdeviceptr *)devPtr, (*pitch = roundup(width, (size_t)PITCH_BYTES)) * height),
                        devPtr, pitch, width, height);
}

cudaError_t cudaFree(void *devPtr)
{
    return RUNTIME_CALL(cudaFree_v3020, devPtr ? cuMemFree((uintptr_t)devPtr) : 0, devPtr);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaMemcpyAsync_v3020, cuMemcpyAsync((uintptr_t)dst, (uintptr_t)src, count, stream), dst, src,
                        count, kind, stream);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    return RUNTIME_CALL(cudaMemcpy_v3020,
                        cuMemcpyAsync((uintptr_t)dst, (uintptr_t)src, count, NULL) || device_wait(NULL, false), dst,
                        src, count, kind);
}

cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count)
{
    const struct command copy = {
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .copy_kind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .bytes = count};
    return RUNTIME_CALL(cudaMemcpyPeer_v4000, (memmove(dst, src, count), device_submit(NULL, copy), 0), dst, dstDevice,
                        src, srcDevice, count);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return RUNTIME_CALL(cudaMemset_v3020, cuMemsetD8Async((uintptr_t)devPtr, (unsigned char)value, count, NULL), devPtr,
                        value, count);
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return RUNTIME_CALL(cudaStreamCreate_v3020, !(*pStream = device_create_stream()), pStream);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return RUNTIME_CALL(cudaStreamQuery_v3020, device_stream_end_ns(stream) > device_now_ns() ? cudaErrorNotReady : 0,
                        stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return RUNTIME_CALL(cudaStreamSynchronize_v3020, device_wait(stream, false), stream);
}

cudaError_t cudaDeviceSynchronize(void)
{
    if (double_has_fault("newer")) {
        struct api_call call = {CUPTI_CB_DOMAIN_RUNTIME_API, .id = CUPTI_RUNTIME_TRACE_CBID_SIZE};
        api_enter(&call, "cudaToCome", NULL, NULL);
        api_exit(&call, cudaSuccess);
    }
    return ANY_CALL(cudaDeviceSynchronize_v3020, NULL, NULL, cuCtxSynchronize());
}

cudaError_t cudaDeviceReset(void)
{
    return ANY_CALL(cudaDeviceReset_v3020, NULL, NULL, (device_reset(), 0));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return RUNTIME_CALL(cudaStreamBeginCapture_v10000, (device_begin_capture(stream), 0), stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    return RUNTIME_CALL(cudaStreamEndCapture_v10000, (*pGraph = device_end_capture(stream), 0), stream, pGraph);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long flags)
{
    return RUNTIME_CALL(cudaGraphInstantiateWithFlags_v11040, (*pGraphExec = (cudaGraphExec_t)graph, 0), pGraphExec,
                        graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaGraphLaunch_v10000, cuGraphLaunch(graphExec, stream), graphExec, stream);
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    static struct CUevent_st events[MAX_EVENTS];
    static _Atomic size_t count;
    return RUNTIME_CALL(cudaEventCreate_v3020, (*event = &events[count++ % MAX_EVENTS], 0), event);
}

static int stamp(cudaEvent_t event, cudaStream_t stream)
{
    uint64_t now_ns = device_now_ns();
    uint64_t end_ns = device_stream_end_ns(stream);
    event->ns = MAX(now_ns, end_ns);
    return 0;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaEventRecord_v3020, stamp(event, stream), event, stream);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start_event, cudaEvent_t end)
{
    return RUNTIME_CALL(cudaEventElapsedTime_v12080, (*ms = (float)(end->ns - start_event->ns) / 1e6F, 0), ms,
                        start_event, end);
}
