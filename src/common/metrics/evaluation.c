/* Runs the steps of a formula. */
#include <math.h>

#include "metrics/formula.h"

static ALWAYS_INLINE double combine(enum term_kind kind, double left, double right)
{
    switch (kind) {
    case TERM_ADD:
        return left + right;
    case TERM_SUBTRACT:
        return left - right;
    case TERM_MULTIPLY:
        return left * right;
    case TERM_DIVIDE:
        return right != 0 || isnan(left) ? left / right : 0;
    default:
        return 0 - right; /* not -right, which would make a negative zero */
    }
}

static double fold(enum reduction reduction, const double *values, const uint32_t *sources, uint32_t count)
{
    double result = values[sources[0]];
    for (uint32_t i = 1; i < count; i++) {
        double value = values[sources[i]];
        if (reduction == REDUCE_SUM || reduction == REDUCE_MEAN)
            result += value;
        else if (isnan(value) || (reduction == REDUCE_MIN ? value < result : value > result))
            result = value;
    }
    return reduction == REDUCE_MEAN ? result / count : result;
}

static NOINLINE void regroup(const struct step *step, double *workspace)
{
    const struct regrouping *regrouping = step->regrouping;
    uint32_t first = 0;
    for (uint32_t i = 0; i < step->count; first = regrouping->ends[i++])
        workspace[step->place + i] =
            fold(step->reduction, workspace + step->left, regrouping->sources + first, regrouping->ends[i] - first);
}

const double *formula_evaluate(const struct formula *formula, double *workspace)
{
    ARRAY_EACH (step, &formula->steps) {
        if (step->kind == TERM_NUMBER) {
            workspace[step->place] = step->number;
        } else if (step->kind == TERM_REDUCE) {
            regroup(step, workspace);
        } else {
            for (uint32_t i = 0; i < step->count; i++)
                workspace[step->place + i] = combine(step->kind, workspace[step->left + i * step->left_stride],
                                                     workspace[step->right + i * step->right_stride]);
        }
    }
    return workspace + formula->place;
}
