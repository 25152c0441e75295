/* ROCTx's functions, for programs that find this library under the names of AMD's two. */
#include <stdatomic.h>
#include <unistd.h>

#include <pitot/marker.h>

#include "adapters/markers/messages.h"
#include "base/compiler.h"
#include "base/private_api.h"

/* Their declarations are in AMD's headers, which a build must not need. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* ROCTx promises unique ids, so a range that libpitot does not keep gets one from here on, beyond any of libpitot's. */
#define FIRST_SPARE_ID (UINT64_C(1) << 62)

static FAST_THREAD_LOCAL int depth;
static _Atomic uint64_t next_spare_id = FIRST_SPARE_ID;

PITOT_API void roctxMarkA(const char *message)
{
    struct name name;
    const char *text = name_of_narrow(&name, message);
    (void)pitot_mark_with(text, name.attributes, name.attribute_count);
    name_free(&name);
}

PITOT_API int roctxRangePushA(const char *message)
{
    struct name name;
    (void)name_push(STACK_ROCTX, name_of_narrow(&name, message), &name);
    name_free(&name);
    return depth++;
}

PITOT_API int roctxRangePop(void)
{
    if (depth == 0)
        return -1;
    (void)pitot_private_pop(STACK_ROCTX);
    return --depth;
}

PITOT_API uint64_t roctxRangeStartA(const char *message)
{
    struct name name;
    const char *text = name_of_narrow(&name, message);
    uint64_t id = pitot_range_start_with(text, name.attributes, name.attribute_count);
    name_free(&name);
    return id > RANGE_ID_WITH_NO_TOOL ? id : atomic_fetch_add_explicit(&next_spare_id, 1, memory_order_relaxed);
}

PITOT_API void roctxRangeStop(uint64_t id)
{
    if (id < FIRST_SPARE_ID)
        (void)pitot_range_stop(id);
}

/* Pitot pauses the whole process, whichever thread is named. */
PITOT_API int roctxProfilerPause(uint64_t thread_id)
{
    (void)thread_id;
    return (int)pitot_pause();
}

PITOT_API int roctxProfilerResume(uint64_t thread_id)
{
    (void)thread_id;
    return (int)pitot_resume();
}

PITOT_API int roctxGetThreadId(uint64_t *thread_id)
{
    *thread_id = (uint64_t)gettid();
    return 0;
}

PITOT_API uint32_t roctx_version_major(void)
{
    return 4;
}

PITOT_API uint32_t roctx_version_minor(void)
{
    return 1;
}

PITOT_API int roctxNameOsThread(const char *name)
{
    pitot_private_name(NAMED_THREAD, (uint64_t)gettid(), name);
    return 0;
}

PITOT_API int roctxNameHipDevice(const char *name, int device)
{
    pitot_private_name(NAMED_HIP_DEVICE, (uint64_t)device, name);
    return 0;
}

PITOT_API int roctxNameHipStream(const char *name, const void *stream)
{
    pitot_private_name(NAMED_HIP_QUEUE, (uintptr_t)stream, name);
    return 0;
}

/* A program that names HSA's agents, or brings AMD's tracer along, must still load. Pitot has no use for what they
 * pass. */
static int pass_over(void)
{
    return 0;
}

PITOT_API int roctxNameHsaAgent(void) __attribute__((alias("pass_over")));
PITOT_API int roctxRegisterTracerCallback(void) __attribute__((alias("pass_over")));
