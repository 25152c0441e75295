/* What the names in a formula mean on one device. */
#ifndef METRICS_SCOPE_H
#define METRICS_SCOPE_H

#include "metrics/catalog.h"
#include "metrics/shape.h"

/* A value that is given: a raw counter, a property of the device, or a fact of the dispatch. */
struct input {
    const char *name;
    struct shape shape;
    const char *unavailable; /* NULL, or why it has no value */
};

struct scope {
    const struct catalog *catalog;
    const char *architecture;
    const struct input *inputs;
    size_t input_count;
    /* For a check before the device is known: any other name is taken for a single value of every dimension. */
    bool is_open;
};

/* One of the two, or in an open scope perhaps neither. */
struct meaning {
    const struct metric *metric; /* with a formula */
    const struct input *input;
};

/* An exact name wins, else a unique match in another letter case. An unknown name gets a suggestion. */
bool scope_resolve(const struct scope *scope, const char *name, struct meaning *meaning, struct problem *problem);

#endif
