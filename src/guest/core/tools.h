/* Finding and starting tools. */
#ifndef CORE_TOOLS_H
#define CORE_TOOLS_H

#include <pitot/tool.h>

/* Has the tool ended when the process exits. Needs the core lock. False if there is no memory. */
bool tool_end_at_exit(pitot_tool *tool);

/* The rest is for the registering thread only. */

/* Starts the tools if that is still to do, and says whether any runs. */
bool tools_start(void);

void tools_offer_table(const pitot_runtime_description *runtime, const char *name, void *table);

#endif
