/* Regular expressions for the names of kernels. */
#ifndef INPUTS_PATTERNS_H
#define INPUTS_PATTERNS_H

#include <stdbool.h>

/* Says, after `place`, why the agent could not use it. It forks, so call it before any thread is started. */
bool pattern_check(const char *pattern, const char *place);

/* For free(): in POSIX's spelling, an expression that may have ECMAScript's \d, \D and (?:), as rocprofv3 takes. */
char *pattern_from_ecmascript(const char *pattern);

#endif
