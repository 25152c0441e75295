/* Learning that a process has ended, and how. */
#ifndef RECORDER_FATES_H
#define RECORDER_FATES_H

#include <sys/types.h>

#include "model/records.h"

struct process_end {
    enum ending_cause cause;
    int number;
};

struct process_end process_end_from_status(int wait_status);

/* ENDING_STILL_RUNNING while it lives. It reaps nothing. A process that someone else has reaped ended in an unknown
 * way, unless Linux is 6.15 or later. `pidfd` may be -1. */
struct process_end process_find_end(pid_t pid, int pidfd);

#endif
