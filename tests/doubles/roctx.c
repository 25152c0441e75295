/* A double for AMD's libroctx64 with no tool attached, for a program to be linked against. */
#include "roctx.h"

#define EXPORTED __attribute__((visibility("default")))

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static _Thread_local int depth;

EXPORTED void roctxMarkA(const char *message)
{
}

EXPORTED int roctxRangePushA(const char *message)
{
    return depth++;
}

EXPORTED int roctxRangePop(void)
{
    return depth ? --depth : -1;
}

EXPORTED uint64_t roctxRangeStartA(const char *message)
{
    static _Atomic uint64_t last;
    return ++last;
}

EXPORTED void roctxRangeStop(uint64_t id)
{
}

EXPORTED int roctxProfilerPause(uint64_t thread_id)
{
    return 0;
}

EXPORTED int roctxProfilerResume(uint64_t thread_id)
{
    return 0;
}

EXPORTED int roctxNameOsThread(const char *name)
{
    return 0;
}

EXPORTED int roctxNameHipDevice(const char *name, int device)
{
    return 0;
}

EXPORTED int roctxNameHipStream(const char *name, const void *stream)
{
    return 0;
}
/* NOLINTEND(misc-unused-parameters) */
