/* A line between two sets of points. */
#include "events/line_bounds.h"

#include <math.h>

#include "support/messages.h"

enum {
    REDUCE_AFTER_POINTS = 256,
    RECENT_POINTS = 4,
    SLOPE_BISECTIONS = 50,
};

static int compare_points(const void *left_item, const void *right_item)
{
    const struct point *left = left_item;
    const struct point *right = right_item;
    return left->x != right->x ? COMPARE(left->x, right->x) : COMPARE(left->y, right->y);
}

static bool is_above_chord(struct point left, struct point middle, struct point right)
{
    return (middle.y - left.y) * (right.x - left.x) > (right.y - left.y) * (middle.x - left.x);
}

static void reduce(struct hull *hull)
{
    array_sort(&hull->points, compare_points);
    struct point *points = hull->points.items;
    size_t kept = 0;
    for (size_t i = 0; i < hull->points.count; i++) {
        while (kept >= 2 && !is_above_chord(points[kept - 2], points[kept - 1], points[i]))
            kept--;
        points[kept++] = points[i];
    }
    hull->points.count = kept;
    hull->reduced_count = kept;
}

static void add(struct hull *hull, struct point point, double resolution)
{
    /* On a grid, or a run of ever tighter points would carry the last one along without end. */
    size_t recent = resolution > 0 ? MIN(hull->points.count - hull->reduced_count, (size_t)RECENT_POINTS) : 0;
    for (size_t back = 1; back <= recent; back++) {
        struct point *other = &hull->points.items[hull->points.count - back];
        if (fabs(other->x - point.x) < resolution && point.y <= other->y)
            return;
        if (floor(other->x / resolution) == floor(point.x / resolution)) {
            *other = point;
            return;
        }
    }
    if (hull->points.count >= 2 * hull->reduced_count + REDUCE_AFTER_POINTS)
        reduce(hull);
    must(array_push(&hull->points, point));
}

void line_bounds_add_floor(struct line_bounds *bounds, struct point point, double resolution)
{
    add(&bounds->floor, point, resolution);
}

void line_bounds_add_ceiling(struct line_bounds *bounds, struct point point, double resolution)
{
    add(&bounds->ceiling, (struct point){point.x, -point.y}, resolution);
}

void line_bounds_merge(struct line_bounds *bounds, const struct line_bounds *other)
{
    ARRAY_EACH (point, &other->floor.points)
        add(&bounds->floor, *point, 0);
    ARRAY_EACH (point, &other->ceiling.points)
        add(&bounds->ceiling, *point, 0);
}

/* The point that a line of this slope touches when it is lowered onto the hull. Its y is the line's intercept. */
static struct point touch(const struct hull *hull, double slope)
{
    struct point best = {0, -INFINITY};
    ARRAY_EACH (point, &hull->points) {
        if (point->y - slope * point->x > best.y)
            best = (struct point){point->x, point->y - slope * point->x};
    }
    return best;
}

static struct line middle_line(const struct line_bounds *bounds, double slope)
{
    double lowest = touch(&bounds->floor, slope).y;
    double highest = -touch(&bounds->ceiling, -slope).y;
    return (struct line){slope, (lowest + highest) / 2, (highest - lowest) / 2};
}

struct line line_bounds_fit(struct line_bounds *bounds, double max_slope)
{
    reduce(&bounds->floor);
    reduce(&bounds->ceiling);
    struct line level = middle_line(bounds, 0);
    if (level.margin >= 0)
        return level;

    /* The margin is concave in the slope, and rises while the floor is touched farther right than the ceiling. */
    double low = -max_slope;
    double high = max_slope;
    for (int i = 0; i < SLOPE_BISECTIONS; i++) {
        double slope = (low + high) / 2;
        if (touch(&bounds->floor, slope).x > touch(&bounds->ceiling, -slope).x)
            low = slope;
        else
            high = slope;
    }
    return middle_line(bounds, (low + high) / 2);
}

double line_bounds_margin(const struct line_bounds *bounds, struct line line)
{
    struct line middle = middle_line(bounds, line.slope);
    return middle.margin - fabs(line.intercept - middle.intercept);
}

void line_bounds_free(struct line_bounds *bounds)
{
    array_free(&bounds->floor.points);
    array_free(&bounds->ceiling.points);
}
