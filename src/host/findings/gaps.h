/* The gaps between the commands of each device of one process, and what the host was doing in them.
 *
 * A gap that may hold unseen work is none: one that spans a pause or an untimed command, and any if kernels were
 * filtered or records lost. */
#ifndef FINDINGS_GAPS_H
#define FINDINGS_GAPS_H

#include "findings/sharing.h"
#include "findings/tallies.h"

#define TINY_KERNEL_NS INT64_C(20000)
#define LAUNCH_GAP_NS INT64_C(50000) /* a launch alone explains no longer gap */
#define SMALL_COPY_BYTES INT64_C(16384)

struct gaps;

struct gaps *gaps_create(struct process *process, const struct sharing *sharing);

/* The call has returned. */
void gaps_add_call(struct gaps *gaps, const struct call *call);
void gaps_add_command(struct gaps *gaps, const struct command *command);

/* Tallies them, while the definitions of the process last, and frees it. */
void gaps_finish(struct gaps *gaps, struct tallies *tallies);

#endif
