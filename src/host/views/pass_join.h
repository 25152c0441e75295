/* Joins the launches of several passes. Two are the same launch if their process, kernel, grid and group are, and as
 * many such launches came before each. A kernel that the passes launched a different number of times is not joined. */
#ifndef VIEWS_PASS_JOIN_H
#define VIEWS_PASS_JOIN_H

#include "views/evaluator.h"

struct pass_join;

struct pass_join *pass_join_create(void);

/* Every launch, counted or not. */
void pass_join_add_launch(struct pass_join *join, const struct counted_launch *launch, const struct batch *dispatches,
                          size_t row);

/* Copies the values. */
void pass_join_add_counts(struct pass_join *join, int64_t dispatch_id, const struct pass_counts *counted);

/* Evaluates each launch, warns of mismatches, and frees the join. */
void pass_join_finish(struct pass_join *join, struct trace *trace, struct evaluator *evaluator);

#endif
