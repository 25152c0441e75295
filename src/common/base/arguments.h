/* Making room for a copy of a call's string arguments. */
#ifndef BASE_ARGUMENTS_H
#define BASE_ARGUMENTS_H

#include <pitot/tool.h>

/* Sets the room for string_copy_or_cut() that each argument gets when the strings share `bytes` equally, and 0 for what
 * is NULL or no string. Returns their sum. `bytes` allows at least 8 for each parameter. */
size_t arguments_measure_strings(const pitot_call_details *call, size_t bytes, size_t *rooms);

#endif
