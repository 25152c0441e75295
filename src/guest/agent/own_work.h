/* Keeps the agent's own work out of the span whose begin causes it: making the segment, sending definitions, waiting
 * for room, taking a stack. All of that writes to the sender or renews its chunk, so it shows as a move of the cursor.
 */
#ifndef AGENT_OWN_WORK_H
#define AGENT_OWN_WORK_H

#include <pitot/tool.h>

#include "agent/sender.h"

/* Where this thread's next record goes if nothing has to be done first. Call it before opening the sender. */
static inline const void *own_work_expected_place(void)
{
    const struct sender *sender = own_sender;
    return sender && sender->writer.data ? ring_cursor(&sender->writer) : NULL;
}

/* Makes a call, a range or an allocation start now, for libpitot too. Not for a command, whose start is the bound for
 * its device's clock. A call that is reported after its end stays as it is. */
static inline void own_work_skip(const pitot_record *record)
{
    if (record->state == PITOT_STATE_OPEN && !record->end_ticks)
        ((pitot_record *)record)->start_ticks = pitot_ticks();
}

#endif
