/* The raw values that `pitot eval` is given: CSV with names and values, such as rocprofv3's counter_collection.csv. */
#ifndef INPUTS_VALUE_FILES_H
#define INPUTS_VALUE_FILES_H

#include "base/symbols.h"
#include "metrics/scope.h"

enum {
    MAX_GIVEN_NAMES = 8192,
    MAX_VALUE_FILE_BYTES = 1 << 30,
};

/* The columns that say whose values a row has. */
enum label {
    LABEL_PROCESS,
    LABEL_DISPATCH,
    LABEL_KERNEL,
    LABEL_COUNT,
};

struct given_dispatch {
    const char *labels[LABEL_COUNT];
};

/* The values of one input. */
struct given_series {
    ARRAY(uint32_t) dispatches; /* those that have it, in rising order */
    ARRAY(double) values;       /* for each of those, in the order of the instances */
};

struct given_values {
    ARRAY(struct input) inputs;
    ARRAY(struct given_series) series;       /* by input */
    ARRAY(struct given_dispatch) dispatches; /* in the file's order; one if it tells none apart */
    const char *headings[LABEL_COUNT];       /* NULL for a label that the file lacks */
    struct symbols texts;                    /* what all names point into */
};

/* Says why if it fails. Needs given_values_free() either way. */
bool given_values_parse(struct given_values *given, const char *path, const char *text);

/* Copies the instances of an input in one dispatch, with NaN for what is not known. */
void given_values_copy(const struct given_values *given, size_t input, uint32_t dispatch, double *values);

void given_values_free(struct given_values *given);

#endif
