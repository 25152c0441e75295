/* Points that a line must pass above, and points that it must pass below. */
#ifndef EVENTS_LINE_BOUNDS_H
#define EVENTS_LINE_BOUNDS_H

#include "base/array.h"

struct point {
    double x;
    double y;
};

/* Only the upper convex hull matters, so it is reduced to that as it grows. */
struct hull {
    ARRAY(struct point) points;
    size_t reduced_count;
};

/* A zeroed one is empty. */
struct line_bounds {
    struct hull floor;
    struct hull ceiling; /* with y negated */
};

struct line {
    double slope;
    double intercept;
    double margin; /* its distance from the nearest point; negative if it passes on the wrong side */
};

/* Of points nearer to each other in x than `resolution`, only the tighter is kept. */
void line_bounds_add_floor(struct line_bounds *bounds, struct point point, double resolution);
void line_bounds_add_ceiling(struct line_bounds *bounds, struct point point, double resolution);
void line_bounds_merge(struct line_bounds *bounds, const struct line_bounds *other);

/* The level line through the middle if there is one, else the line with the most margin and a slope of at most
 * `max_slope`. It needs a point on each side. */
struct line line_bounds_fit(struct line_bounds *bounds, double max_slope);

/* The margin that another bounds's line has in this one. */
double line_bounds_margin(const struct line_bounds *bounds, struct line line);

void line_bounds_free(struct line_bounds *bounds);

#endif
