/* Which of the recorder's children are the program's. Those that it had before the launch are not: a shell gives it
 * one for `> >(tee log)`, and an earlier run may have left a daemon. */
#ifndef RECORDER_CHILDREN_H
#define RECORDER_CHILDREN_H

#include <sys/types.h>

#include "base/map.h"

/* Fills an empty map with the children of this process, by pid. It needs map_free(children, NULL). */
void children_list(struct map *children);

/* Given that this process has children: whether any is not among the `inherited`. */
bool children_include_new(const struct map *inherited);

#endif
