/* CUPTI's activity buffers. */
#include "adapters/cuda/activity.h"

#include <errno.h>
#include <stdlib.h>

#include "adapters/correlation/id_join.h"
#include "adapters/correlation/names.h"
#include "adapters/cuda/devices.h"
#include "adapters/cuda/records.h"
#include "adapters/cuda/runtime.h"
#include "base/clock.h"
#include "base/futex.h"
#include "base/own_threads.h"

enum {
    MIN_BUFFER_BYTES = 2 * 1024,
    MAX_BUFFER_BYTES = 64 * 1024,
    EXIT_PATIENCE_SECONDS = 2,
};

static atomic_bool is_on;
static atomic_bool has_aborted_work;
static _Atomic uint32_t is_exiting;
static pthread_t timer;
static bool has_timer;

/* CUPTI keeps a buffer while any work in it is unfinished: on a busy device, until it is full. So it is given one that
 * will be full in about a flush interval, at the rate at which the last one filled. */
static size_t choose_buffer_bytes(void)
{
    static _Atomic uint64_t last_ns;
    static _Atomic uint64_t last_bytes = MIN_BUFFER_BYTES;
    uint64_t now_ns = clock_ns();
    uint64_t fill_ns = now_ns - atomic_exchange(&last_ns, now_ns);
    uint64_t bytes = MIN(last_bytes * FLUSH_INTERVAL_MS * NS_PER_MS / MAX(fill_ns, 1U), 2 * last_bytes);
    bytes = MIN(MAX(bytes, (uint64_t)MIN_BUFFER_BYTES), (uint64_t)MAX_BUFFER_BYTES);
    last_bytes = bytes;
    return bytes;
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *bytes, size_t *max_records)
{
    int saved_errno = errno;
    size_t wanted = choose_buffer_bytes() & ~(size_t)(ACTIVITY_RECORD_ALIGNMENT - 1);
    *buffer = malloc(wanted); /* without one CUPTI drops records, and counts them */
    *bytes = *buffer ? wanted : 0;
    *max_records = 0;
    errno = saved_errno;
}

static void count_drops(void)
{
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS)
        id_join_note_dropped(dropped);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream_id, uint8_t *buffer, size_t bytes,
                                 size_t used_bytes)
{
    (void)context;
    (void)stream_id;
    (void)bytes;
    int saved_errno = errno;
    if (used_bytes)
        records_take(buffer, used_bytes, is_exiting || has_aborted_work);
    free(buffer);
    count_drops();
    errno = saved_errno;
}

static void flush(uint32_t flags)
{
    CUptiResult result = is_on ? cupti.ActivityFlushAll(flags) : CUPTI_SUCCESS;
    if (result != CUPTI_SUCCESS)
        cuda_warn("kernels and copies may be missing, because CUPTI did not hand over its records: %s",
                  cupti_result_name(result));
}

void activity_flush(void)
{
    flush(0);
}

void activity_flush_if_exiting(void)
{
    if (UNLIKELY(atomic_load_explicit(&is_exiting, memory_order_relaxed)))
        flush(0);
}

/* CUPTI's own periodic flush would return only the buffers that are full. */
static void *run_timer(void *unused)
{
    pthread_setname_np(pthread_self(), "pitot-cuda");
    for (;;) {
        futex_wait(&is_exiting, 0, FLUSH_INTERVAL_MS * NS_PER_MS);
        if (is_exiting)
            return unused;
        flush(0);
    }
}

/* It was registered after CUPTI was opened, and so runs before CUPTI's own handlers. */
static void finish(void)
{
    if (!is_on)
        return;
    int saved_errno = errno;
    is_exiting = 1;
    futex_wake_all(&is_exiting);
    struct timespec deadline = {.tv_sec = time(NULL) + EXIT_PATIENCE_SECONDS + 1};
    if (!has_timer || pthread_timedjoin_np(timer, NULL, &deadline) == 0) {
        flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        count_drops();
        id_join_close();
    } else {
        cuda_warn("the last kernels and copies are of unknown outcome, because CUPTI was stuck at exit");
    }
    errno = saved_errno;
}

/* The child has neither CUPTI's threads nor a usable device, and the buffers are its parent's. */
static void after_fork_in_child(void)
{
    is_on = false;
}

static uint64_t read_clock(void)
{
    uint64_t ns;
    return cupti.GetTimestamp(&ns) == CUPTI_SUCCESS ? ns : 0;
}

/* Kernels come first, and nothing is enabled without them. The concurrent kind does not serialise them. */
static CUptiResult enable_kinds(void)
{
    static const CUpti_ActivityKind copies[] = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                CUPTI_ACTIVITY_KIND_MEMSET};
    CUptiResult result = cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (result != CUPTI_SUCCESS)
        return result;
    (void)cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE); /* only for their names */
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        if ((result = cupti.ActivityEnable(copies[i])) != CUPTI_SUCCESS)
            cuda_warn("some copies are of unknown outcome, because CUPTI refused to time them: %s",
                      cupti_result_name(result));
    }
    return CUPTI_SUCCESS;
}

void activity_start(void)
{
    CUptiResult result = id_join_start(cuda_runtime, read_clock) ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY;
    if (result == CUPTI_SUCCESS)
        result = cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
    if (result == CUPTI_SUCCESS)
        result = enable_kinds();
    if (result != CUPTI_SUCCESS) {
        cuda_warn("kernels and copies are not traced, only calls and allocations: CUPTI refused with %s",
                  cupti_result_name(result));
        return;
    }
    is_on = true;
    pthread_atfork(NULL, NULL, after_fork_in_child);
    has_timer = own_thread_start(&timer, run_timer, NULL) == 0;
    if (!has_timer || atexit(finish) != 0)
        cuda_warn("the last kernels and copies may be of unknown outcome: there was no memory or thread to flush them");
}

bool activity_is_on(void)
{
    return atomic_load_explicit(&is_on, memory_order_relaxed);
}

/* The runtime has the same numbers for these. */
void activity_note_result(int32_t result)
{
    if (result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
        (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED))
        has_aborted_work = true;
}
