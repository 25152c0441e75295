/* Whether two traces hold the same work, whole, so that their times can be compared. */
#ifndef VIEWS_COMPARABILITY_H
#define VIEWS_COMPARABILITY_H

#include "views/comparison.h"

/* Why they do not, for free(). NULL if they do. */
char *comparison_find_obstacle(const struct comparison *comparison);

#endif
