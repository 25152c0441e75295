/* The clock of HIP's records, which is that of the HSA runtime below it. Safe from any thread. */
#ifndef ADAPTERS_HIP_DEVICE_CLOCK_H
#define ADAPTERS_HIP_DEVICE_CLOCK_H

#include <stdint.h>

/* `library` is HIP's handle. */
void device_clock_find(void *library);

/* In nanoseconds. 0 if there is no HSA runtime, or HIP has not started it yet. */
uint64_t device_clock_read(void);

#endif
