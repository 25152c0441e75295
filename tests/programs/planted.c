/* A fault for each rule of `pitot analyze`. With the argument "healthy", a scenario does its work without the fault.
 * Where the size of a fault is a time, the program prints it in nanoseconds, by its own clock. */
#include "rig.h"

#include <time.h>

#include <pitot/marker.h>

enum {
    ROUNDS = 5,
    STEP_US = 20000,
    BLOCK_BYTES = 65536,
    LARGE_BYTES = 32 << 20,
};

static struct rig rig;
static bool is_healthy;
static char block[BLOCK_BYTES];
static long planted_ns;

static long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void begin(void)
{
    is_healthy = has_argument("healthy");
    rig = rig_open();
}

static void end(void)
{
    OK(clFinish(rig.queue));
    OK(clReleaseMemObject(rig.buffer));
    printf("%ld\n", planted_ns);
}

static void CL_CALLBACK sleep_on_device(void *microseconds)
{
    usleep(*(useconds_t *)microseconds);
}

/* A kernel that takes as long on a busy machine as on a quiet one. */
static void launch_sleep(useconds_t microseconds, const cl_event *after)
{
    OK(clEnqueueNativeKernel(rig.queue, sleep_on_device, &microseconds, sizeof microseconds, 0, NULL, NULL,
                             after != NULL, after, NULL));
}

/* The host's step comes between two kernels, or while a long one runs. */
static void alternate(void (*step)(int round))
{
    begin();
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        launch_sleep(is_healthy ? STEP_US * 2 : STEP_US / 10, is_healthy ? &gate : NULL);
        if (is_healthy)
            continue;
        OK(clFinish(rig.queue));
        pitot_range_push("step");
        long start_ns = now_ns();
        step(round);
        planted_ns += now_ns() - start_ns;
        if (round == ROUNDS - 1)
            launch_sleep(STEP_US / 10, NULL);
        pitot_range_pop();
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (int round = 0; is_healthy && round < ROUNDS; round++)
        step(round);
    end();
}

static void compute(int round)
{
    usleep((useconds_t)(STEP_US + round * STEP_US / 2));
}

static void idle_computing(void)
{
    alternate(compute);
}

static void copy_in_a_call(int round)
{
    static char large[LARGE_BYTES];
    OK(clReleaseMemObject(clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, LARGE_BYTES - (size_t)round, large, NULL)));
}

static void idle_in_calls(void)
{
    alternate(copy_in_a_call);
}

static void build(int variant)
{
    const char *source = "kernel void store(global int *v) { *v = VARIANT; }";
    char options[32];
    snprintf(options, sizeof options, "-DVARIANT=%d", variant);
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 1, &rig.device, options, NULL, NULL));
    OK(clReleaseProgram(program));
}

static void idle_compiling(void)
{
    alternate(build);
}

static void idle_on_dependency(void)
{
    begin();
    launch_sleep(STEP_US / 10, NULL);
    OK(clFinish(rig.queue));
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    launch_sleep(STEP_US / 10, &gate);
    long start_ns = now_ns();
    usleep(ROUNDS * STEP_US);
    planted_ns = now_ns() - start_ns;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    end();
}

static void waits(void)
{
    begin();
    for (int i = 0; i < 200; i++) {
        launch_sleep(1, NULL);
        if (!is_healthy)
            OK(clFinish(rig.queue)); /* the wait */
    }
    end();
}

static void blocking_maps(void)
{
    begin();
    for (int i = 0; i < 200; i++) {
        launch_sleep(1, NULL);
        void *mapped = clEnqueueMapBuffer(rig.queue, rig.buffer, !is_healthy, CL_MAP_READ, 0, 4, 0, NULL, NULL, NULL);
        OK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, mapped, 0, NULL, NULL));
    }
    end();
}

static void tiny_kernels(void)
{
    begin();
    if (is_healthy)
        rig_launch(&rig, "busy", 1);
    else
        rig_launch(&rig, "add", 2000);
    end();
}

/* With a cold cache each is compiled, and the second while the first is already queued. */
static void first_launches(void)
{
    begin();
    launch_sleep(1, NULL);
    long start_ns = now_ns();
    rig_launch(&rig, "add", 2);
    rig_launch(&rig, "twice", 2);
    OK(clFinish(rig.queue));
    planted_ns = now_ns() - start_ns;
    end();
}

static void builds(void)
{
    begin();
    build(0);
    long start_ns = now_ns();
    for (int round = 1; round < ROUNDS; round++)
        build(is_healthy ? round : 0);
    planted_ns = now_ns() - start_ns;
    end();
}

static void headers(void)
{
    begin();
    const char *name = "value.h";
    const char *texts[] = {"#include \"value.h\"\nkernel void store(global int *v) { *v = VALUE; }", "#define VALUE 1",
                           "#define VALUE 2", "#define VALUE 1"};
    for (size_t i = 1; i < COUNT_OF(texts); i++) {
        cl_program program = clCreateProgramWithSource(rig.context, 1, texts, NULL, NULL);
        cl_program header = clCreateProgramWithSource(rig.context, 1, &texts[i], NULL, NULL);
        OK(clCompileProgram(program, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    }
    end();
}

static cl_mem allocate(size_t bytes)
{
    cl_mem buffer = clCreateBuffer(rig.context, 0, bytes, NULL, NULL); /* the allocation */
    CHECK(buffer);
    return buffer;
}

static void upload(cl_mem buffer, size_t offset, size_t bytes)
{
    OK(clEnqueueWriteBuffer(rig.queue, buffer, CL_FALSE, offset, bytes, block + offset, 0, NULL, NULL));
}

/* The way is the scenario's argument. Any but "not" and "elsewhere" makes the next upload of the block necessary. */
static void disturb(cl_mem buffer, cl_mem other)
{
    cl_buffer_region region = {0, BLOCK_BYTES / 2};
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    if (has_argument("host"))
        block[BLOCK_BYTES - 1]++;
    if (has_argument("kernel") || has_argument("part") || has_argument("elsewhere")) {
        cl_kernel kernel = clCreateKernel(rig.program, "add", NULL);
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem),
                          has_argument("kernel") ? &buffer
                          : has_argument("part") ? &part
                                                 : &other));
        OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
        OK(clReleaseKernel(kernel));
    }
    static char pattern;
    pattern++;
    OK(clEnqueueFillBuffer(rig.queue, has_argument("fill") ? buffer : other, &pattern, 1, 0, 1, 0, NULL, NULL));
    if (has_argument("copy"))
        OK(clEnqueueCopyBuffer(rig.queue, other, buffer, 0, 0, 4, 0, NULL, NULL));
    if (has_argument("map")) {
        char *mapped = clEnqueueMapBuffer(rig.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 1, 0, NULL, NULL, NULL);
        *mapped = pattern;
        OK(clEnqueueUnmapMemObject(rig.queue, buffer, mapped, 0, NULL, NULL));
    }
    OK(clFinish(rig.queue));
    OK(clReleaseMemObject(part));
}

static void uploads(void)
{
    begin();
    cl_mem buffer = allocate(BLOCK_BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        upload(buffer, 0, BLOCK_BYTES);
        OK(clFinish(rig.queue));
        disturb(buffer, rig.buffer);
    }
    OK(clReleaseMemObject(buffer));
    end();
}

static void downloads(void)
{
    begin();
    cl_mem buffer = allocate(BLOCK_BYTES);
    OK(clEnqueueFillBuffer(rig.queue, buffer, "y", 1, 0, BLOCK_BYTES, 0, NULL, NULL));
    for (int round = 0; round < ROUNDS; round++) {
        OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, BLOCK_BYTES, block, 0, NULL, NULL));
        disturb(buffer, rig.buffer);
    }
    OK(clReleaseMemObject(buffer));
    end();
}

/* Each read changes the block, though after each pair it holds what it held before. */
static void alternating_reads(void)
{
    begin();
    cl_mem buffers[] = {allocate(BLOCK_BYTES), allocate(BLOCK_BYTES)};
    for (int i = 0; i < 2; i++)
        OK(clEnqueueFillBuffer(rig.queue, buffers[i], &"ab"[i], 1, 0, BLOCK_BYTES, 0, NULL, NULL));
    for (int round = 0; round < ROUNDS; round++) {
        launch_sleep(STEP_US, NULL);
        for (int i = 0; i < 2; i++)
            OK(clEnqueueReadBuffer(rig.queue, buffers[i], CL_FALSE, 0, BLOCK_BYTES, block, 0, NULL, NULL));
        OK(clFinish(rig.queue));
    }
    end();
}

static void round_trips(void)
{
    begin();
    cl_mem buffer = allocate(BLOCK_BYTES);
    for (int round = 1; round <= ROUNDS; round++) {
        OK(clEnqueueFillBuffer(rig.queue, buffer, &round, 1, 0, BLOCK_BYTES, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, BLOCK_BYTES, block, 0, NULL, NULL));
        upload(buffer, 0, BLOCK_BYTES);
        OK(clFinish(rig.queue));
    }
    end();
}

/* Into a buffer that the host may not read. */
static void tiles(void)
{
    begin();
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_HOST_WRITE_ONLY, BLOCK_BYTES, NULL, NULL);
    for (size_t offset = 0; offset < 2 * BLOCK_BYTES; offset += BLOCK_BYTES / 64)
        upload(buffer, offset % BLOCK_BYTES, BLOCK_BYTES / 64);
    end();
}

static void small_copies(void)
{
    begin();
    cl_mem buffer = allocate(BLOCK_BYTES);
    size_t piece = is_healthy ? BLOCK_BYTES : 128;
    for (size_t offset = 0; offset < BLOCK_BYTES; offset += piece)
        upload(buffer, offset, piece);
    launch_sleep(1, NULL);
    OK(clFinish(rig.queue));
    OK(clReleaseMemObject(buffer));
    end();
}

/* The healthy one makes as many, but needs them all at once. */
static void churn(void)
{
    begin();
    cl_mem buffers[50];
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffers[i] = allocate(BLOCK_BYTES);
        if (!is_healthy)
            OK(clReleaseMemObject(buffers[i]));
    }
    for (size_t i = 0; is_healthy && i < COUNT_OF(buffers); i++)
        OK(clReleaseMemObject(buffers[i]));
    end();
}

static void leak(void)
{
    static cl_mem buffers[ROUNDS];
    begin();
    for (int round = 0; round < ROUNDS; round++) {
        buffers[round] = allocate(BLOCK_BYTES);
        if (is_healthy || round < 2)
            OK(clReleaseMemObject(buffers[round]));
    }
    end();
}

/* Asking for a kind of device that is not there fails too, but is no fault. */
static void failures(void)
{
    begin();
    cl_device_id device;
    CHECK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL) == CL_DEVICE_NOT_FOUND);
    cl_kernel kernel = rig_kernel(&rig, "add");
    for (int round = 0; round < ROUNDS; round++)
        CHECK((clSetKernelArg(kernel, is_healthy ? 0 : 9, sizeof(cl_mem), &rig.buffer) == CL_SUCCESS) == is_healthy);
    OK(clReleaseKernel(kernel));
    end();
}

static void no_last_wait(void)
{
    begin();
    for (int round = 0; round < ROUNDS; round++)
        launch_sleep(is_healthy ? 1 : 60000000, NULL);
    if (is_healthy)
        end();
    _exit(EXIT_SUCCESS);
}

/* The read drains the device, and the wait after it is for something that ended long ago. */
static void stale_wait(void)
{
    begin();
    cl_event event;
    OK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, &event));
    for (int i = 0; i < 200; i++) {
        launch_sleep(50, NULL);
        rig_first_item(&rig);
        OK(clWaitForEvents(1, &event));
    }
    end();
}

static void hang(void)
{
    begin();
    launch_sleep(600000000, NULL);
    meet_the_test("waiting");
}

/* Each argument is a kernel of so many milliseconds. */
static void sleeps(void)
{
    begin();
    for (int i = 0; arguments[i]; i++)
        launch_sleep((useconds_t)number_argument(i) * 1000, NULL);
    end();
}

/* The device is never idle, but every other kernel is launched in a pause. Unless it is healthy, the host also
 * computes once between two recorded kernels. */
static void pauses(void)
{
    begin();
    for (int round = 0; round < ROUNDS; round++) {
        pitot_range_push("hot");
        launch_sleep(STEP_US / 10, NULL);
        if (!is_healthy && round == 1) {
            OK(clFinish(rig.queue));
            long start_ns = now_ns();
            usleep(ROUNDS * STEP_US);
            planted_ns = now_ns() - start_ns;
            launch_sleep(STEP_US / 10, NULL);
            OK(clFinish(rig.queue));
        }
        pitot_range_pop();
        if (has_argument("pause"))
            pitot_pause();
        launch_sleep(STEP_US, NULL);
        if (round == 0)
            OK(clFinish(rig.queue));
        pitot_resume();
    }
    end();
}

/* Either a read or a finish waits for the kernel. */
static void moved_wait(void)
{
    begin();
    launch_sleep(10 * STEP_US, NULL);
    if (has_argument("finish"))
        OK(clFinish(rig.queue));
    rig_first_item(&rig);
    end();
}

const struct scenario scenarios[] = {
    SCENARIO(idle_computing),
    SCENARIO(idle_in_calls),
    SCENARIO(idle_compiling),
    SCENARIO(idle_on_dependency),
    SCENARIO(waits),
    SCENARIO(tiny_kernels),
    SCENARIO(first_launches),
    SCENARIO(builds),
    SCENARIO(uploads),
    SCENARIO(downloads),
    SCENARIO(small_copies),
    SCENARIO(churn),
    SCENARIO(leak),
    SCENARIO(failures),
    SCENARIO(no_last_wait),
    SCENARIO(stale_wait),
    SCENARIO(hang),
    SCENARIO(sleeps),
    SCENARIO(blocking_maps),
    SCENARIO(headers),
    SCENARIO(alternating_reads),
    SCENARIO(round_trips),
    SCENARIO(tiles),
    SCENARIO(moved_wait),
    SCENARIO(pauses),
    {0},
};
