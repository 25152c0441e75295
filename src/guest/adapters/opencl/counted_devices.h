/* The counter source of each device: the host's counters on a CPU, and their absence elsewhere. */
#ifndef ADAPTERS_OPENCL_COUNTED_DEVICES_H
#define ADAPTERS_OPENCL_COUNTED_DEVICES_H

#include "adapters/opencl/layer.h"
#include "adapters/opencl/serial_order.h"
#include "perf/meter.h"

/* It lasts as long as the process. Guarded by the serializer's lock. */
struct counted_device {
    struct meter meter;
    struct serial_device serial;
};

/* Gives the device its counter source on first use. NULL if nothing can be counted there. */
struct counted_device *counted_device_for(pitot_device *device, cl_command_queue queue);

/* Does that for a new queue if counters are on. Its first launch may come from a callback, where nothing may wait. */
void counted_device_prepare(cl_command_queue queue);

#endif
