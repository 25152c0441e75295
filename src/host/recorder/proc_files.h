/* What /proc says of other processes. */
#ifndef RECORDER_PROC_FILES_H
#define RECORDER_PROC_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_status {
    pid_t parent;
    bool is_zombie;  /* all its threads have ended, and it is not reaped yet */
    int wait_status; /* of a zombie; 0 unless proc_may_inspect() */
    uint64_t start_time;
};

/* False if it is gone, or /proc is that of another pid namespace. */
bool proc_read_status(pid_t pid, struct proc_status *status);

bool proc_may_inspect(pid_t pid);

/* Whether the text is in a file of the process, such as "environ". */
bool proc_file_holds(pid_t pid, const char *name, const char *text);

#endif
