/* The agent's callbacks for calls. */
#ifndef AGENT_CALLS_H
#define AGENT_CALLS_H

#include <pitot/tool.h>

bool record_call_enter(const pitot_record *call, void *user);
void record_call_exit(const pitot_record *call, void *user);

#endif
