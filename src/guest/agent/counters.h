/* The agent's profile, and its callbacks for counters. A trace keeps the raw values, and no metric. */
#ifndef AGENT_COUNTERS_H
#define AGENT_COUNTERS_H

#include <pitot/counters.h>

/* Makes the profile that the environment describes. It stays NULL if no counters are asked for. */
pitot_status counters_make_profile(pitot_tool *tool, pitot_profile **profile);

/* Their `user` is a struct span_settings. */
const pitot_profile *choose_counted(const pitot_record *dispatch, void *user);
void record_counters(const pitot_record *record, void *user);

/* A launch that was refused, or only captured into a graph, gives its number back. */
void counters_forget_launch(const pitot_record *dispatch);

#endif
