/* What is known of each release of HIP. A release is 100 * major + minor, and 0 is an unknown one. */
#ifndef ADAPTERS_HIP_RELEASES_H
#define ADAPTERS_HIP_RELEASES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    RELEASES_PER_MAJOR = 100,
    OBSTACLE_BYTES = 240,
};

/* From the name of the file behind a handle of dlopen(). */
unsigned release_of_library(void *library);

/* From an answer of hipRuntimeGetVersion(). */
unsigned release_of_version(int version);

/* Whether the slots of its dispatch table are those of functions.txt. */
bool release_has_known_table(unsigned release);

/* The size of its hip_api_data_t. 0 if that is not known, and then nor is anything else that it hands to a tracer. */
size_t release_call_data_bytes(unsigned release);

/* Says why kernels and copies go unrecorded on a release whose layout is not known. */
void release_describe_obstacle(unsigned release, char obstacle[OBSTACLE_BYTES]);

#endif
