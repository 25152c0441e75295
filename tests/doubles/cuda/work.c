/* A CUDA program with known answers, for the doubles. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include <pitot/marker.h>

#include "double.h"
#include "scenario.h"

#define OK(call) CHECK((int)(call) == 0)

enum {
    BYTES = 1 << 16,
    THREADS = 32,
    ENDLESS_BLOCKS = 1 << 30,
};

static const char add[] = "add", scale[] = "_Z5scalePfi", endless[] = "endless", fault[] = "fault";
static char host[BYTES];

__attribute__((constructor)) static void register_kernels(void)
{
    const char *const names[] = {add, scale, endless, fault};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        double_register_kernel(names[i], names[i]);
}

static void start(void)
{
    int count;
    OK(cudaGetDeviceCount(&count));
}

static NOINLINE void launch(const char *kernel, unsigned blocks, cudaStream_t stream)
{
    OK(cudaLaunchKernel(kernel, (dim3){blocks, 1, 1}, (dim3){THREADS, 1, 1}, NULL, 0, stream));
}

static void launch_many(long count, cudaStream_t stream)
{
    for (long i = 0; i < count; i++)
        launch(add, 2, stream);
}

static void everything(void)
{
    start();
    char *device;
    void *leaked;
    size_t pitch;
    cudaStream_t stream;
    OK(cudaMalloc((void **)&device, BYTES));
    OK(cudaMallocPitch(&leaked, &pitch, 1000, 3));
    OK(cudaStreamCreate(&stream));
    OK(cudaMemcpy(device, "carried", 8, cudaMemcpyHostToDevice));
    OK(cudaMemset(device + 8, 0, 8000));
    for (int i = 0; i < 5; i++)
        launch(add, 200, NULL);
    const cudaLaunchConfig_t config = {{10, 20, 3}, {8, 4, 2}, .dynamicSmemBytes = 1024, .stream = stream};
    OK(cudaLaunchKernelExC(&config, scale, NULL));
    OK(cudaMemcpyAsync(device + 16000, device, 800, cudaMemcpyDeviceToDevice, stream));
    OK(cudaDeviceSynchronize());
    errno = EDOM;
    OK(cudaMemcpy(host, device, BYTES, cudaMemcpyDefault));
    CHECK(errno == EDOM);
    OK(cudaFree(device));
    puts(host);
}

static void driver(void)
{
    CUdeviceptr device;
    CUmodule module;
    CUdevice none;
    OK(cuInit(0));
    CHECK(cuDeviceGet(&none, -3) == CUDA_ERROR_INVALID_DEVICE);
    CHECK(cuModuleLoad(&module, "absent.ptx") == CUDA_ERROR_FILE_NOT_FOUND);
    OK(cuMemAlloc(&device, BYTES));
    OK(cuMemcpyHtoD(device, host, 80));
    OK(cuMemsetD32(device, 7, 100));
    OK(cuLaunchKernel((CUfunction)add, 4, 3, 2, 5, 6, 7, 0, NULL, NULL, NULL));
    OK(cuCtxSynchronize());
    OK(cuMemFree(device));
}

static void idle_calls(void)
{
    start();
    void *device;
    OK(cudaMalloc(&device, BYTES));
    CHECK(cudaMalloc(&(void *){NULL}, (size_t)1 << 60) == cudaErrorMemoryAllocation);
    CHECK(cudaFree(host) == cudaErrorInvalidValue);
    CHECK(cudaLaunchKernel(add, (dim3){1, 1, 1}, (dim3){4096, 1, 1}, NULL, 0, NULL) == cudaErrorInvalidValue);
    CHECK(cudaLaunchKernelExC(NULL, add, NULL) == cudaErrorInvalidValue);
    CHECK(cudaMemcpy(NULL, host, 8, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    OK(cudaMemcpy(device, host, 0, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(host + 8, host, 8, cudaMemcpyHostToHost));
    OK(cudaMemcpy(host + 8, host, 8, cudaMemcpyDefault));
    OK(cudaFree(NULL));
    OK(cudaFree(device));
}

static cudaGraphExec_t capture(cudaStream_t stream, void *device)
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (device) {
        OK(cudaMemcpyAsync(device, host, 64, cudaMemcpyHostToDevice, stream));
        launch(add, 30, stream);
        launch(scale, 40, stream);
    }
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    return runnable;
}

/* Launches a graph before, inside and after a range, and then an empty one. */
static void graphs(void)
{
    start();
    void *device;
    cudaStream_t streams[2];
    OK(cudaMalloc(&device, BYTES));
    OK(cudaStreamCreate(&streams[0]));
    OK(cudaStreamCreate(&streams[1]));
    cudaGraphExec_t graph = capture(streams[0], device);
    OK(cudaGraphLaunch(graph, streams[0]));
    OK(pitot_range_push("step"));
    OK(cudaGraphLaunch(graph, streams[0]));
    OK(pitot_range_pop());
    OK(cudaGraphLaunch(graph, streams[0]));
    OK(cudaGraphLaunch(capture(streams[1], NULL), streams[1]));
    OK(cudaDeviceSynchronize());
}

/* The second device's first call is a launch, before it has a context. */
static void devices(void)
{
    start();
    void *blocks[2];
    OK(cudaMalloc(&blocks[0], 1024));
    launch(add, 1, NULL);
    OK(cudaSetDevice(1));
    launch(scale, 1, NULL);
    OK(cudaMalloc(&blocks[1], 2048));
    OK(cudaMemcpyPeer(blocks[1], 1, blocks[0], 0, 512));
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceReset());
    OK(cudaSetDevice(0));
}

static void *launch_on_own_stream(void *unused)
{
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    launch_many(number_argument(1), stream);
    OK(cudaStreamSynchronize(stream));
    return unused;
}

static void threads(void)
{
    start();
    run_threads(number_argument(0), launch_on_own_stream);
}

/* Waits 20 ms for a kernel, and computes on the host for 60, three times. */
static void gaps(void)
{
    start();
    for (int i = 0; i < 3; i++) {
        launch(add, 20000, NULL);
        while (cudaStreamQuery(NULL) == cudaErrorNotReady)
            OK(cudaStreamSynchronize(NULL));
        usleep(60000);
    }
    launch(add, 20000, NULL);
    OK(cudaDeviceSynchronize());
}

static void launch_and_wait(void)
{
    launch_many(10, NULL);
    OK(cudaDeviceSynchronize());
}

static void ending(void)
{
    if (has_argument("handler"))
        CHECK(atexit(launch_and_wait) == 0);
    start();
    launch_and_wait();
    if (has_argument("meet"))
        meet_the_test("waited");
    if (has_argument("running"))
        launch(endless, ENDLESS_BLOCKS, NULL);
    if (has_argument("fault")) {
        launch(fault, 1, NULL);
        CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    }
    if (has_argument("fork")) {
        pid_t child = fork();
        if (child == 0)
            exit(0);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    if (has_argument("kill"))
        raise(SIGKILL);
    exit(7);
}

/* Six launches of 1 to 6 blocks, after one that is refused and one that is only captured. */
static void numbered(void)
{
    start();
    void *device;
    cudaStream_t stream;
    OK(cudaMalloc(&device, BYTES));
    OK(cudaStreamCreate(&stream));
    CHECK(cudaLaunchKernel(add, (dim3){1, 1, 1}, (dim3){4096, 1, 1}, NULL, 0, NULL) == cudaErrorInvalidValue);
    capture(stream, device);
    for (unsigned blocks = 1; blocks <= 6; blocks++) {
        launch(add, blocks, NULL);
        OK(cudaDeviceSynchronize());
    }
}

static void mappings(void)
{
    start();
    for (CUdeviceptr i = 1; i <= 3; i++)
        OK(cuMemMap(i * BYTES, BYTES, 0, i, 0));
    OK(cuMemUnmap(BYTES, 2 * BYTES));
}

/* Kernels of 20 ms, of which one is always running. */
static void never_idle(void)
{
    cudaStream_t streams[2];
    start();
    for (int i = 0; i < 2; i++)
        OK(cudaStreamCreate(&streams[i]));
    for (int i = 0; i < 80; i++) {
        OK(cudaLaunchKernel(add, (dim3){20000, 1, 1}, (dim3){1, 1, 1}, NULL, 0, streams[i % 2]));
        usleep(10000);
        OK(cudaStreamSynchronize(streams[1 - i % 2]));
    }
    raise(SIGKILL);
}

const struct scenario scenarios[] = {
    SCENARIO(everything), SCENARIO(driver),   SCENARIO(idle_calls), SCENARIO(graphs),
    SCENARIO(devices),    SCENARIO(threads),  SCENARIO(gaps),       SCENARIO(ending),
    SCENARIO(numbered),   SCENARIO(mappings), SCENARIO(never_idle), {0},
};
