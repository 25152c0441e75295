/* The functions of the ROCTx double. */
#ifndef TESTS_ROCTX_H
#define TESTS_ROCTX_H

#include <stdint.h>

void roctxMarkA(const char *message);
int roctxRangePushA(const char *message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *message);
void roctxRangeStop(uint64_t id);
int roctxProfilerPause(uint64_t thread_id);
int roctxProfilerResume(uint64_t thread_id);
int roctxNameOsThread(const char *name);
int roctxNameHipDevice(const char *name, int device);
int roctxNameHipStream(const char *name, const void *stream);

#endif
