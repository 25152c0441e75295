/* The raw counters and properties of Pitot's own adapters, which can so be checked before a program starts. */
#ifndef RECORDER_KNOWN_COUNTERS_H
#define RECORDER_KNOWN_COUNTERS_H

#include "metrics/standard.h"
#include "perf/events.h"

enum {
    KNOWN_COUNTER_COUNT = (int)FACT_COUNT + HOST_COUNTER_COUNT + 2
};

struct known_counters {
    struct input inputs[KNOWN_COUNTER_COUNT];
    const char *devices[KNOWN_COUNTER_COUNT]; /* which have it, in words */
    const char *descriptions[KNOWN_COUNTER_COUNT];
};

/* Unless it `probes` this machine, all that the architecture can have are taken to be available. */
void known_counters_list(struct known_counters *known, const char *architecture, bool probes);

/* Those of the adapters' devices, with commas between them. */
#define KNOWN_ARCHITECTURES "cpu,opencl,vulkan,openmp,hip,cuda"

#endif
