/* Hearing of _exit(), which runs no exit handler. Before Linux 6.15 nobody but its parent can learn how a process
 * ended, so one that left by _exit(), as Python's workers do, would look like one that was killed. */
#ifndef AGENT_EXIT_HOOK_H
#define AGENT_EXIT_HOOK_H

/* On such a kernel, has the executable and libpython call `hook` on their way to _exit(). Call it once. The hook may
 * run in a signal handler, or in the child of a vfork(). */
void exit_hook_install(void (*hook)(int status));

#endif
