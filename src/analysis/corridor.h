/* The corridor between points that a line must pass above and points that it must pass below. */
#ifndef ANALYSIS_CORRIDOR_H
#define ANALYSIS_CORRIDOR_H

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
struct corridor {
    struct hull floor;
    struct hull ceiling; /* with y negated */
};

struct line {
    double slope;
    double intercept;
    double margin; /* its distance from the nearest point; negative if it passes on the wrong side */
};

/* Of points nearer to each other in x than `resolution`, only the tighter is kept. */
void corridor_add_floor(struct corridor *corridor, struct point point, double resolution);
void corridor_add_ceiling(struct corridor *corridor, struct point point, double resolution);
void corridor_merge(struct corridor *corridor, const struct corridor *other);

/* The level line through the middle if there is one, else the line with the most margin and a slope of at most
 * `max_slope`. It needs a point on each side. */
struct line corridor_fit(struct corridor *corridor, double max_slope);

/* The margin that another corridor's line has in this one. */
double corridor_margin(const struct corridor *corridor, struct line line);

void corridor_free(struct corridor *corridor);

#endif
