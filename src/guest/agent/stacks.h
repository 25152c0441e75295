/* The call stacks of the calls that launch, allocate, wait, build or fail. They leave the process as files and offsets.
 */
#ifndef AGENT_STACKS_H
#define AGENT_STACKS_H

#include <pitot/tool.h>

void stacks_initialize(void);

/* For a context that hears of a call after it has been recorded, and of a command before. It declines every end. */
bool record_stack_at_begin(const pitot_record *record, void *user);

/* For a context that hears of a call's begin and end before they are recorded. */
bool take_stack_ahead(const pitot_record *call, void *user);
void record_stack_of_failure(const pitot_record *call, void *user);

#endif
