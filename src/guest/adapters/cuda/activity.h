/* CUPTI's activity buffers: handing them out, and getting them back on a timer and at exit. */
#ifndef ADAPTERS_CUDA_ACTIVITY_H
#define ADAPTERS_CUDA_ACTIVITY_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FLUSH_INTERVAL_MS = 100
};

/* Call once, before any callback is enabled. It warns if it fails. The rest is safe from any thread in either case. */
void activity_start(void);
bool activity_is_on(void);

/* Takes in the buffers whose work is all done. It does not wait for the device. */
void activity_flush(void);

/* The timer has stopped by then, and exit handlers may still use the device. */
void activity_flush_if_exiting(void);

/* Of a call that failed. Some results mean that the device's work was aborted. */
void activity_note_result(int32_t result);

#endif
