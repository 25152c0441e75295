/* The runtime of tasks.h. It registers its table, so every tool sees it, `pitot record` among them. */
#include "tasks.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include <pitot/memory.h>
#include <pitot/runtime.h>

enum {
    WORKERS = 2
};

struct task {
    struct task *next;
    task_function function;
    void *memory;
    pitot_span span;
};

static pitot_runtime *runtime;
static pitot_dispatch_info dispatch = {.size = sizeof dispatch};
static pitot_store *store;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct task *first, **last = &first;
static int pending;

/* The "device memory" of the keyed store. Each block is an allocation, whose span is kept in front of it. */
static void *allocate(size_t bytes, void *user)
{
    (void)user;
    pitot_span *block = calloc(1, sizeof(max_align_t) + bytes);
    if (block)
        pitot_allocation_begin(
            &(pitot_allocation_info){sizeof(pitot_allocation_info), runtime, (uintptr_t)block, bytes}, block);
    return block ? (char *)block + sizeof(max_align_t) : NULL;
}

static bool release(void *memory, size_t bytes, void *user)
{
    (void)bytes;
    (void)user;
    pitot_span *block = (pitot_span *)((char *)memory - sizeof(max_align_t));
    pitot_span_end(*block, PITOT_STATE_DONE, NULL);
    free(block);
    return true;
}

/* The device's clock. Any will do: Pitot fits it to the host's. */
static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void *work(void *unused)
{
    for (pthread_mutex_lock(&lock);; pending--, pthread_cond_broadcast(&changed)) {
        while (!first)
            pthread_cond_wait(&changed, &lock);
        struct task *task = first;
        first = task->next;
        last = first ? last : &first;
        pthread_mutex_unlock(&lock);

        pitot_device_times times = {.start_ns = now_ns()};
        task->function(task->memory);
        times.end_ns = now_ns();
        pitot_span_end(task->span, PITOT_STATE_DONE, &times);
        pitot_store_release(store, task->memory);
        free(task);
        pthread_mutex_lock(&lock);
    }
    return unused;
}

static void start(void)
{
    pitot_store_create(
        &(pitot_store_options){.size = sizeof(pitot_store_options), .allocate = allocate, .release = release}, &store);
    pitot_device_add(runtime, &(pitot_device_info){sizeof(pitot_device_info), "workers", PITOT_DEVICE_CPU},
                     &dispatch.device);
    pitot_queue_add(dispatch.device, &dispatch.queue);
    for (pthread_t threads[WORKERS], *thread = threads; thread < threads + WORKERS; thread++) {
        if (pthread_create(thread, NULL, work, NULL) == 0)
            pthread_detach(*thread);
    }
}

static int submit(const char *name, task_function function, int64_t key, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    struct task *task = calloc(1, sizeof *task);
    if (!task || pitot_store_acquire(store, key, bytes, &task->memory) != PITOT_OK) {
        free(task);
        return -1;
    }
    task->function = function;
    pitot_dispatch_info own = dispatch;
    if (pitot_name_intern(name, &own.name) == PITOT_OK)
        pitot_dispatch_begin(&own, &task->span);

    pthread_mutex_lock(&lock);
    *last = task;
    last = &task->next;
    pending++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return 0;
}

static void wait_for_all(void)
{
    pthread_mutex_lock(&lock);
    while (pending)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

/* The table, and a traced twin of each function in it. The twins run only while a tool is loaded. */

struct table {
    size_t size;
    int (*submit)(const char *name, task_function function, int64_t key, size_t bytes);
    void (*wait)(void);
};

enum {
    SUBMIT,
    WAIT,
    OPERATION_COUNT
};

static int traced_submit(const char *name, task_function function, int64_t key, size_t bytes)
{
    const uint64_t arguments[] = {(uintptr_t)name, (uintptr_t)function, (uint64_t)key, bytes};
    pitot_frame frame;
    pitot_call_enter(&frame, runtime, SUBMIT, arguments);
    int result = submit(name, function, key, bytes);
    pitot_call_exit(&frame, result, 0);
    return result;
}

static void traced_wait(void)
{
    pitot_frame frame;
    pitot_call_enter(&frame, runtime, WAIT, NULL);
    wait_for_all();
    pitot_call_exit(&frame, 0, 0);
}

static const pitot_parameter submit_parameters[] = {
    {"name", PITOT_TYPE_STRING},
    {"function", PITOT_TYPE_HANDLE},
    {"key", PITOT_TYPE_SIGNED},
    {"bytes", PITOT_TYPE_UNSIGNED},
};
static const pitot_operation_info operations[] = {
    [SUBMIT] = {"tasks_submit", submit_parameters, 4, PITOT_RESULT_NEGATIVE_FAILS, PITOT_TYPE_NONE},
    [WAIT] = {.name = "tasks_wait"},
};
static const struct table original = {sizeof original, submit, wait_for_all};
static const struct table traced = {sizeof traced, traced_submit, traced_wait};
static const void *published;
static const pitot_table_info table = {"tasks", &original, &traced, &published};
static const pitot_runtime_info info = {sizeof info, "tasks", 1, &table, 1, operations, OPERATION_COUNT, &runtime};

int tasks_submit(const char *name, task_function function, int64_t key, size_t bytes)
{
    return ((const struct table *)pitot_runtime_table(&info, 0))->submit(name, function, key, bytes);
}

void tasks_wait(void)
{
    ((const struct table *)pitot_runtime_table(&info, 0))->wait();
}
