/* The names of kernels. Each device record has its name as text, and for a graph at a new address each time, so they
 * are remembered by their text, and found with no lock. */
#ifndef ADAPTERS_CORRELATION_NAMES_H
#define ADAPTERS_CORRELATION_NAMES_H

#include <pitot/runtime.h>

/* As pitot_name_intern(). NULL stands for a kernel with no known name. Gives NULL if there is no memory. */
const pitot_name *kernel_name(const char *text);

#endif
