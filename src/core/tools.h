/* Finding and starting tools. */
#ifndef CORE_TOOLS_H
#define CORE_TOOLS_H

#include <stdbool.h>

/* Starts the tools if that is still to do, and says whether any runs. Only the registering thread may call it. */
bool tools_start(void);

#endif
