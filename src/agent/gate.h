/* Whether to capture now: not while the program has paused, and with --range only while such a range is open. */
#ifndef AGENT_GATE_H
#define AGENT_GATE_H

#include <pitot/tool.h>

/* Subscribes to the markers. Call it before ranges are subscribed to, so that it hears of each first. */
pitot_status gate_start(pitot_tool *tool, const char *range_name, bool starts_paused);

/* Has the context paused whenever the gate is shut. For the initialiser only. */
void gate_control(pitot_context *context);

bool gate_is_open(void);

#endif
