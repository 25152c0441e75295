/* Starting a program under trace. */
#ifndef RECORDER_PROGRAM_H
#define RECORDER_PROGRAM_H

#include <signal.h>
#include <sys/types.h>

enum {
    STATUS_RECORDER_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

struct program {
    char *const *arguments;
    char *const *environment;
    int output; /* a file for its stdout, and then stderr is discarded; or -1 */
    /* What the recorder was given, for the program to inherit. */
    const sigset_t *signal_mask;
    const struct sigaction *child_action;
};

/* Returns the pid once the exec has succeeded. Else it says why, and returns the exit status for that, negated. */
pid_t program_start(const struct program *program);

#endif
