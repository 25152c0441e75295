/* Names that are cut to fit, and can still be told apart: where two begin alike, the place where they differ stays. */
#ifndef SUPPORT_LABELS_H
#define SUPPORT_LABELS_H

#include "base/array.h"
#include "base/map.h"

enum label_medium {
    LABELS_FOR_TERMINAL, /* room is in columns */
    LABELS_FOR_PAGE,     /* room is in bytes of JSON inside a page */
};

/* A zeroed one is empty. The names must outlast it. */
struct labels {
    ARRAY(const char *) names;
    struct map by_name;
};

/* Add them all, then fit them once. `room` is at least 24. */
void labels_add(struct labels *labels, const char *name);
void labels_fit(struct labels *labels, size_t room, enum label_medium medium);

/* The name itself, unless cutting off its end would make it look like another. */
const char *labels_get(const struct labels *labels, const char *name);

void labels_free(struct labels *labels);

#endif
