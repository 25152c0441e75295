/* The hardware instances of a value. */
#include "metrics/shape.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define AMD_DIMENSIONS                                                                                          \
    "DIMENSION_XCC,DIMENSION_AID,DIMENSION_SHADER_ENGINE,DIMENSION_AGENT,DIMENSION_SHADER_ARRAY,DIMENSION_WGP," \
    "DIMENSION_INSTANCE"

static uint32_t *coordinates_of(const struct shape *shape, size_t instance)
{
    return shape->coordinates + instance * shape->dimension_count;
}

/* With room to spare, so that a shape with no dimensions needs no special case. */
static bool make_coordinates(struct shape *shape, size_t count)
{
    shape->coordinates = calloc(count * shape->dimension_count + 1, sizeof(uint32_t));
    return shape->coordinates != NULL;
}

bool shape_make_grid(struct shape *shape, const pitot_dimension *dimensions, size_t dimension_count)
{
    *shape = SINGLE_VALUE;
    if (dimension_count > PITOT_MAX_DIMENSIONS)
        return false;
    for (size_t i = 0; i < dimension_count; i++) {
        if (!dimensions[i].size || dimensions[i].size > PITOT_MAX_INSTANCES / shape->count)
            return false;
        shape->count *= dimensions[i].size;
        shape->dimensions[shape->dimension_count++] = dimensions[i].name;
    }
    if (!make_coordinates(shape, shape->count))
        return false;
    for (uint32_t instance = 0; instance < shape->count; instance++) {
        uint32_t rest = instance;
        for (size_t i = dimension_count; i-- > 0; rest /= dimensions[i].size)
            coordinates_of(shape, instance)[i] = rest % dimensions[i].size;
    }
    return true;
}

int shape_compare_instances(const void *left, const void *right, void *shape)
{
    const uint32_t *left_place = coordinates_of(shape, *(const uint32_t *)left);
    const uint32_t *right_place = coordinates_of(shape, *(const uint32_t *)right);
    for (uint32_t i = 0; i < ((const struct shape *)shape)->dimension_count; i++) {
        if (left_place[i] != right_place[i])
            return COMPARE(left_place[i], right_place[i]);
    }
    return 0;
}

/* The first dimension from `dimension` on in which the instances differ. */
static uint32_t next_varying(const struct shape *shape, uint32_t dimension)
{
    for (; dimension < shape->dimension_count; dimension++) {
        for (uint32_t i = 1; i < shape->count; i++) {
            if (coordinates_of(shape, i)[dimension] != shape->coordinates[dimension])
                return dimension;
        }
    }
    return dimension;
}

/* The coordinates themselves may differ, as between two selects, but they must step at the same places. */
static bool step_alike(const struct shape *left, uint32_t left_dimension, const struct shape *right,
                       uint32_t right_dimension)
{
    for (uint32_t i = 1; i < left->count; i++) {
        if (COMPARE(coordinates_of(left, i)[left_dimension], coordinates_of(left, i - 1)[left_dimension]) !=
            COMPARE(coordinates_of(right, i)[right_dimension], coordinates_of(right, i - 1)[right_dimension]))
            return false;
    }
    return equals_ignoring_case(left->dimensions[left_dimension], right->dimensions[right_dimension]);
}

bool shapes_match(const struct shape *left, const struct shape *right)
{
    if (left->count != right->count || !left->dimension_count || !right->dimension_count)
        return left->count == right->count;
    uint32_t ours = next_varying(left, 0);
    uint32_t theirs = next_varying(right, 0);
    while (ours < left->dimension_count && theirs < right->dimension_count && step_alike(left, ours, right, theirs)) {
        ours = next_varying(left, ours + 1);
        theirs = next_varying(right, theirs + 1);
    }
    return ours == left->dimension_count && theirs == right->dimension_count;
}

struct shape_text shape_describe(const struct shape *shape)
{
    struct shape_text result;
    size_t length = (size_t)snprintf(result.text, sizeof result.text, "%u instance%s%s", shape->count,
                                     shape->count == 1 ? "" : "s", shape->dimension_count ? "" : " and no dimension");
    for (uint32_t i = 0; i < shape->dimension_count && length < sizeof result.text; i++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%s", i ? ", " : " over ",
                                   shape->dimensions[i]);
    return result;
}

/* The shape's dimension_count if it has none of this name. */
static uint32_t find_dimension(const struct shape *shape, const char *name)
{
    uint32_t dimension = 0;
    while (dimension < shape->dimension_count && !equals_ignoring_case(shape->dimensions[dimension], name))
        dimension++;
    return dimension;
}

/* Counts in `hits` the dimensions in which each instance has the selector's index. False if none has. */
static bool mark_selected(const struct shape *from, uint32_t dimension, uint32_t index, uint32_t *hits)
{
    bool is_found = false;
    for (uint32_t i = 0; i < from->count; i++) {
        bool has_index = coordinates_of(from, i)[dimension] == index;
        hits[i] |= (uint32_t)has_index << dimension;
        is_found |= has_index;
    }
    return is_found;
}

static bool plan_select(const struct shape *from, const struct selector *selectors, size_t count, uint32_t named,
                        struct regrouping *result, struct problem *problem)
{
    uint32_t *hits = result->ends; /* each is read before the end that takes its place is written */
    for (const struct selector *selector = selectors; selector < selectors + count; selector++) {
        uint32_t dimension = find_dimension(from, selector->dimension);
        if (dimension < from->dimension_count && !mark_selected(from, dimension, selector->index, hits))
            return refuse(problem, PROBLEM_UNAVAILABLE, "select finds no index %u in %s", selector->index,
                          selector->dimension);
    }
    struct shape *shape = &result->shape;
    *shape = *from;
    shape->count = 0;
    if (!make_coordinates(shape, from->count))
        return refuse_for_memory(problem);
    for (uint32_t i = 0; i < from->count; i++) {
        if (hits[i] != named)
            continue;
        if (from->dimension_count)
            memcpy(coordinates_of(shape, shape->count), coordinates_of(from, i),
                   from->dimension_count * sizeof(uint32_t));
        result->sources[shape->count] = i;
        result->ends[shape->count] = shape->count + 1;
        shape->count++;
    }
    return shape->count || refuse(problem, PROBLEM_UNAVAILABLE, "select finds no instance with all those indices");
}

/* The same instances, seen in the dimensions that are not `removed`. */
static bool project(const struct shape *from, uint32_t removed, struct shape *kept)
{
    *kept = (struct shape){.count = from->count};
    for (uint32_t i = 0; i < from->dimension_count; i++) {
        if (!(removed >> i & 1))
            kept->dimensions[kept->dimension_count++] = from->dimensions[i];
    }
    if (!make_coordinates(kept, from->count))
        return false;
    uint32_t *next = kept->coordinates;
    for (size_t i = 0; i < (size_t)from->count * from->dimension_count; i++) {
        if (!(removed >> i % from->dimension_count & 1))
            *next++ = from->coordinates[i];
    }
    return true;
}

/* Ties keep their order, so that a sum adds in the same order everywhere. */
static int compare_stably(const void *left, const void *right, void *shape)
{
    int order = shape_compare_instances(left, right, shape);
    return order ? order : COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static bool plan_reduce(const struct shape *from, uint32_t removed, struct regrouping *result, struct problem *problem)
{
    struct shape kept;
    if (!project(from, removed, &kept))
        return refuse_for_memory(problem);
    uint32_t *sources = result->sources;
    for (uint32_t i = 0; i < from->count; i++)
        sources[i] = i;
    qsort_r(sources, from->count, sizeof *sources, compare_stably, &kept);

    struct shape *shape = &result->shape;
    *shape = kept;
    shape->count = 0;
    bool has_memory = make_coordinates(shape, from->count);
    for (uint32_t i = 0; i < from->count && has_memory; i++) {
        if (i == 0 || shape_compare_instances(&sources[i - 1], &sources[i], &kept) != 0)
            memcpy(coordinates_of(shape, shape->count++), coordinates_of(&kept, sources[i]),
                   kept.dimension_count * sizeof(uint32_t));
        result->ends[shape->count - 1] = i + 1;
    }
    free(kept.coordinates);
    return has_memory || refuse_for_memory(problem);
}

/* AMD's definitions name dimensions that only some chips have. Any other name may be a misspelling, and instances
 * without coordinates may lie in any dimension. */
static bool may_lack(const struct shape *shape, const char *dimension)
{
    return list_has_name(AMD_DIMENSIONS, dimension) && (shape->dimension_count || shape->count == 1);
}

bool shape_regroup(const struct shape *from, const struct term *term, const struct selector *selectors,
                   struct regrouping *result, struct problem *problem)
{
    *result = (struct regrouping){
        .sources = calloc(from->count, sizeof(uint32_t)),
        .ends = calloc(from->count, sizeof(uint32_t)),
    };
    if (!result->sources || !result->ends)
        return refuse_for_memory(problem);
    uint32_t named = 0;
    for (size_t i = 0; i < term->selector_count; i++) {
        uint32_t dimension = find_dimension(from, selectors[i].dimension);
        if (dimension < from->dimension_count)
            named |= 1U << dimension;
        else if (!may_lack(from, selectors[i].dimension))
            return refuse(problem, PROBLEM_UNAVAILABLE, "there is no %s in a value with %s", selectors[i].dimension,
                          shape_describe(from).text);
    }
    if (term->kind == TERM_SELECT)
        return plan_select(from, selectors, term->selector_count, named, result, problem);
    return plan_reduce(from, term->selector_count ? named : UINT32_MAX, result, problem);
}

void regrouping_free(struct regrouping *regrouping)
{
    free(regrouping->shape.coordinates);
    free(regrouping->sources);
    free(regrouping->ends);
}
