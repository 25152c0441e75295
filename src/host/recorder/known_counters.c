/* The raw counters and properties of Pitot's own adapters. */
#include "recorder/known_counters.h"

#include "base/text.h"

static void put(struct known_counters *known, size_t index, const char *name, const char *devices,
                const char *description)
{
    known->inputs[index] = (struct input){.name = name, .shape = SINGLE_VALUE};
    known->devices[index] = devices;
    known->descriptions[index] = description;
}

void known_counters_list(struct known_counters *known, const char *architecture, bool probes)
{
    struct host_access access = {0};
    if (!equals_ignoring_case(architecture, "cpu"))
        host_access_deny(&access, "it counts the host's processors, and this is no CPU device of OpenCL");
    else if (probes)
        host_access_probe(&access);
    size_t count = 0;
    for (size_t i = 0; i < FACT_COUNT; i++)
        put(known, count++, dispatch_facts[i].name, "all", dispatch_facts[i].description);
    for (size_t i = 0; i < HOST_COUNTER_COUNT; i++) {
        put(known, count, host_events[i].name, "OpenCL CPU", host_events[i].description);
        known->inputs[count++].unavailable = access.unavailable[i];
    }
    put(known, count++, "invocations", "Vulkan", "Invocations of the compute shader");
    put(known, count, COMPUTE_UNITS, "OpenCL", "The device's cores or compute units");
}
