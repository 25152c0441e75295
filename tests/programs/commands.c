/* Every kind of OpenCL command, in amounts that the tests know. */
#include "rig.h"

#include <sys/mman.h>

static const size_t origin[3];
static char host[4096];

static void kernels(void)
{
    struct rig rig = rig_open();
    rig_launch(&rig, "add", number_argument(0));
    rig_launch(&rig, "twice", 2);
    printf("%d\n", rig_first_item(&rig));
}

static void CL_CALLBACK native(void *unused)
{
    (void)unused;
}

static void shapes(void)
{
    struct rig rig = rig_open();
    cl_kernel kernel = rig_kernel(&rig, "add");
    OK(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, (size_t[]){64}, NULL, 0, NULL, NULL));
    OK(clEnqueueNDRangeKernel(rig.queue, kernel, 3, NULL, (size_t[]){8, 6, 4}, (size_t[]){4, 3, 2}, 0, NULL, NULL));
    OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    OK(clEnqueueNativeKernel(rig.queue, native, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    CHECK(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, (size_t[]){7}, (size_t[]){2}, 0, NULL, NULL) ==
          CL_INVALID_WORK_GROUP_SIZE);
    OK(clFinish(rig.queue));
}

static void move_buffers(cl_command_queue queue, cl_mem first, cl_mem second)
{
    const size_t box[3] = {8, 4, 2};
    OK(clEnqueueWriteBuffer(queue, first, CL_FALSE, 0, 100, host, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, first, CL_FALSE, 0, 200, host, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, first, second, 0, 0, 300, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, first, host, 4, 0, 400, 0, NULL, NULL));
    OK(clEnqueueWriteBufferRect(queue, first, CL_FALSE, origin, origin, box, 0, 0, 0, 0, host, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, first, CL_TRUE, origin, origin, box, 0, 0, 0, 0, host, 0, NULL, NULL));
    OK(clEnqueueCopyBufferRect(queue, first, second, origin, origin, box, 0, 0, 0, 0, 0, NULL, NULL));
    void *mapped = clEnqueueMapBuffer(queue, first, CL_TRUE, CL_MAP_READ, 0, 500, 0, NULL, NULL, NULL);
    CHECK(clEnqueueMapBuffer(queue, first, CL_TRUE, CL_MAP_READ, 0, 16, 0, NULL, NULL, NULL) == mapped);
    OK(clEnqueueUnmapMemObject(queue, first, mapped, 0, NULL, NULL));
    OK(clEnqueueUnmapMemObject(queue, first, mapped, 0, NULL, NULL));
    OK(clEnqueueMigrateMemObjects(queue, 1, &second, 0, 0, NULL, NULL));
    OK(clEnqueueMigrateMemObjects(queue, 1, &second, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL));
}

static void move_images(const struct rig *rig)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    const size_t region[3] = {4, 2, 1};
    cl_mem first = clCreateImage(rig->context, CL_MEM_READ_WRITE, &format, &description, NULL, NULL);
    cl_mem second = clCreateImage(rig->context, CL_MEM_READ_WRITE, &format, &description, NULL, NULL);
    OK(clEnqueueWriteImage(rig->queue, first, CL_FALSE, origin, region, 0, 0, host, 0, NULL, NULL));
    OK(clEnqueueReadImage(rig->queue, first, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    OK(clEnqueueCopyImage(rig->queue, first, second, origin, origin, region, 0, NULL, NULL));
    OK(clEnqueueCopyImageToBuffer(rig->queue, first, rig->buffer, origin, region, 0, 0, NULL, NULL));
    OK(clEnqueueCopyBufferToImage(rig->queue, rig->buffer, first, 0, origin, region, 0, NULL, NULL));
    OK(clEnqueueFillImage(rig->queue, first, (cl_uint[4]){0}, origin, region, 0, NULL, NULL));
    size_t pitch;
    void *mapped =
        clEnqueueMapImage(rig->queue, first, CL_TRUE, CL_MAP_READ, origin, region, &pitch, NULL, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(rig->queue, first, mapped, 0, NULL, NULL));
}

static void move_shared_memory(const struct rig *rig)
{
    char *shared = clSVMAlloc(rig->context, CL_MEM_READ_WRITE, 2048, 0);
    OK(clEnqueueSVMMemcpy(rig->queue, CL_FALSE, shared + 8, host, 10, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(rig->queue, CL_FALSE, host, shared + 8, 20, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(rig->queue, CL_TRUE, shared + 1024, shared, 30, 0, NULL, NULL));
    OK(clEnqueueSVMMemFill(rig->queue, shared, host, 4, 40, 0, NULL, NULL));
    cl_event event;
    OK(clEnqueueSVMMap(rig->queue, CL_TRUE, CL_MAP_READ, shared, 50, 0, NULL, &event));
    OK(clEnqueueSVMUnmap(rig->queue, shared, 0, NULL, &event));
}

static void transfers(void)
{
    struct rig rig = rig_open();
    move_buffers(rig.queue, rig.buffer, clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 600, NULL, NULL));
    move_images(&rig);
    move_shared_memory(&rig);
    OK(clFinish(rig.queue));
}

static void allocations(void)
{
    struct rig rig = rig_open();
    cl_mem retained = clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 1000, NULL, NULL);
    cl_mem parent = clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 2000, NULL, NULL);
    cl_mem view = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 128}, NULL);
    CHECK(!clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 0, NULL, NULL));
    OK(clRetainMemObject(retained));
    OK(clReleaseMemObject(retained));
    OK(clReleaseMemObject(parent));
    void *shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 3000, 0);
    OK(clReleaseMemObject(clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, 3000, shared, NULL)));
    clSVMFree(rig.context, shared);
    OK(clReleaseMemObject(view));
    OK(clReleaseMemObject(rig.buffer));
}

static void out_of_order(void)
{
    struct rig rig = rig_open_platform(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel kernel = rig_kernel(&rig, "busy");
    for (int i = 0; i < 12; i++) {
        cl_mem own = clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 64, NULL, NULL);
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &own));
        OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    }
    OK(clFinish(rig.queue));
}

static void platforms(void)
{
    for (cl_uint index = 0; index < 2; index++) {
        struct rig rig = rig_open_platform(index, 0);
        rig_launch(&rig, "add", 5);
        OK(clFinish(rig.queue));
        printf("%d\n", rig_first_item(&rig));
    }
}

/* Of one unit and two by turns. Each is released, so that its handle may come back. */
static void sub_devices(void)
{
    struct rig rig = rig_open();
    for (int i = 0; i < 16; i++) {
        const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1 + i % 2, 0, 0};
        cl_device_id device;
        OK(clCreateSubDevices(rig.device, counts, 1, &device, NULL));
        cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
        OK(clEnqueueNativeKernel(queue, native, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
        OK(clFinish(queue));
        usleep(20000); /* PoCL drops references of its own after the wait has returned */
        OK(clReleaseCommandQueue(queue));
        OK(clReleaseContext(context));
        OK(clReleaseDevice(device));
    }
}

#define EXTENSION(name) ((__typeof__(name) *)clGetExtensionFunctionAddressForPlatform(rig.platform, #name))

static void release_queue_and_leave(void)
{
    struct rig rig = rig_open();
    rig_launch(&rig, "add", 5);
    OK(clReleaseCommandQueue(rig.queue));
    _exit(0);
}

static void command_buffer(void)
{
    struct rig rig = rig_open();
    const size_t one = 1;
    cl_kernel kernel = rig_kernel(&rig, "add");
    cl_command_buffer_khr buffer = EXTENSION(clCreateCommandBufferKHR)(1, &rig.queue, NULL, NULL);
    for (int i = 0; i < 2; i++)
        OK(EXTENSION(clCommandNDRangeKernelKHR)(buffer, NULL, NULL, kernel, 1, NULL, &one, &one, 0, NULL, NULL, NULL));
    OK(EXTENSION(clFinalizeCommandBufferKHR)(buffer));
    for (cl_uint i = 0; i < 3; i++) {
        /* PoCL marks the buffer as free in a callback of its own, which may come after the wait. */
        while (EXTENSION(clEnqueueCommandBufferKHR)(i % 2, i % 2 ? &rig.queue : NULL, buffer, 0, NULL, NULL))
            usleep(1000);
        OK(clFinish(rig.queue));
    }
    CHECK(clGetExtensionFunctionAddressForPlatform(rig.platform, "clSetContentSizeBufferPoCL"));
    printf("%d\n", rig_first_item(&rig));
}

static void failing(void)
{
    struct rig rig = rig_open();
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event event;
    OK(clEnqueueTask(rig.queue, rig_kernel(&rig, "add"), 1, &gate, &event));
    OK(clSetUserEventStatus(gate, -1));
    printf("%d\n", clWaitForEvents(1, &event));
}

/* A launch and a wait each millisecond or so. It prints each kernel's duration by the runtime's own account. */
static void paced(void)
{
    struct rig rig = rig_open_platform(0, CL_QUEUE_PROFILING_ENABLE);
    cl_kernel kernel = rig_kernel(&rig, "add");
    for (long i = 0; i < number_argument(0); i++) {
        cl_event event;
        cl_ulong start;
        cl_ulong end;
        OK(clEnqueueTask(rig.queue, kernel, 0, NULL, &event));
        OK(clFinish(rig.queue));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        OK(clReleaseEvent(event));
        printf("%lu\n", (unsigned long)(end - start));
        usleep(1000);
    }
}

/* Blocking reads are its only waits. It prints its memory after each tenth of the work. */
static void long_run(void)
{
    struct rig rig = rig_open();
    for (int tenth = 0; tenth < 10; tenth++) {
        for (long i = 0; i < number_argument(0) / 1000; i++) {
            rig_launch(&rig, "add", 100);
            rig_first_item(&rig);
            for (int allocation = 0; allocation < 10; allocation++)
                OK(clReleaseMemObject(clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 64, NULL, NULL)));
        }
        printf("%ld\n", peak_resident_kib());
    }
}

static void write_twice_and_drop(void)
{
    struct rig rig = rig_open();
    size_t bytes = RIG_ITEMS * sizeof(cl_int);
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(page, 1, bytes);
    for (int i = 0; i < 2; i++)
        OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, bytes, page, 0, NULL, NULL));
    CHECK(mprotect(page, bytes, PROT_NONE) == 0);
    OK(clFinish(rig.queue));
}

static void CL_CALLBACK drop(void *page)
{
    CHECK(mprotect(*(void **)page, sizeof host, PROT_NONE) == 0);
}

/* None blocks, and the command behind them takes their memory away. */
static void copy_and_drop_in_queue(void)
{
    struct rig rig = rig_open();
    void *page = mmap(NULL, sizeof host, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(clEnqueueFillBuffer(rig.queue, rig.buffer, "x", 1, 0, sizeof host, 0, NULL, NULL));
    for (int i = 0; i < 2; i++) {
        OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof host, page, 0, NULL, NULL));
        OK(clFinish(rig.queue));
    }
    if (has_argument("write"))
        OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof host, page, 0, NULL, NULL));
    else
        OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof host, page, 0, NULL, NULL));
    OK(clEnqueueNativeKernel(rig.queue, drop, &page, sizeof page, 0, NULL, NULL, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

/* The second of two equal copies, the one that is checked, depends on an event that fails. */
static void failing_repeat(void)
{
    struct rig rig = rig_open();
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event event;
    for (cl_uint is_second = 0; is_second < 2; is_second++) {
        const cl_event *waits = is_second ? &gate : NULL;
        OK(clFinish(rig.queue));
        if (has_argument("write"))
            OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof host, host, is_second, waits, &event));
        else
            OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof host, host, is_second, waits, &event));
    }
    OK(clSetUserEventStatus(gate, -1));
    printf("%d\n", clWaitForEvents(1, &event));
}

static void largest_write_twice(void)
{
    struct rig rig = rig_open();
    cl_ulong bytes;
    OK(clGetDeviceInfo(rig.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof bytes, &bytes, NULL));
    cl_mem buffer = clCreateBuffer(rig.context, 0, bytes, NULL, NULL);
    void *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 2; i++)
        OK(clEnqueueWriteBuffer(rig.queue, buffer, CL_FALSE, 0, bytes, zeros, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

static void CL_CALLBACK release_program(cl_program program, void *unused)
{
    (void)unused;
    OK(clReleaseProgram(program));
}

static void build_and_release(void)
{
    struct rig rig = rig_open();
    const char *source = "kernel void nothing(void) {}";
    for (int i = 0; i < 2; i++) {
        cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
        OK(clBuildProgram(program, 0, NULL, NULL, release_program, NULL));
    }
}

static void calls_in_two_bursts(void)
{
    make_calls(number_argument(0));
    meet_the_test("between");
    make_calls(number_argument(1));
    meet_the_test("after");
}

const struct scenario scenarios[] = {
    SCENARIO(kernels),
    SCENARIO(shapes),
    SCENARIO(transfers),
    SCENARIO(allocations),
    SCENARIO(out_of_order),
    SCENARIO(platforms),
    SCENARIO(sub_devices),
    SCENARIO(release_queue_and_leave),
    SCENARIO(command_buffer),
    SCENARIO(failing),
    SCENARIO(paced),
    SCENARIO(long_run),
    SCENARIO(calls_in_two_bursts),
    SCENARIO(write_twice_and_drop),
    SCENARIO(copy_and_drop_in_queue),
    SCENARIO(failing_repeat),
    SCENARIO(largest_write_twice),
    SCENARIO(build_and_release),
    {0},
};
