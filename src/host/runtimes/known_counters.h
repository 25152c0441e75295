/* The raw counters and properties of Pitot's own adapters, which can so be checked before a program starts. */
#ifndef RUNTIMES_KNOWN_COUNTERS_H
#define RUNTIMES_KNOWN_COUNTERS_H

#include "base/array.h"
#include "metrics/standard.h"

struct counter_note {
    const char *devices; /* which have it, in words */
    const char *description;
};

struct known_counters {
    const char *architecture;
    bool probes; /* this machine. Else all that the architecture can have are taken to be available */
    ARRAY(struct input) inputs;
    ARRAY(struct counter_note) notes; /* one for each input */
};

/* The texts must last. `unavailable` is NULL, or why it has no value. */
void known_counters_add(struct known_counters *known, const char *name, struct counter_note note,
                        const char *unavailable);
void known_counters_free(struct known_counters *known);

#endif
