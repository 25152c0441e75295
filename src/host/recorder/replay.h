/* Gives every run of a recording the same input. Files are rewound. Of a pipe or a socket on stdin, what the program
 * reads is kept in a temporary file, and the rest stays where it is. A terminal is left to the program. */
#ifndef RECORDER_REPLAY_H
#define RECORDER_REPLAY_H

#include <stdbool.h>

struct replay;

/* The argument that names an input which cannot be read again, as that of `<(command)` does, or NULL. */
const char *find_fleeting_input(char *const *arguments);

/* Says why if it fails. */
struct replay *replay_create(void);
void replay_free(struct replay *replay);

/* Sets up this process's own inputs, for the program to inherit. Returns 0, or an errno if they cannot be the same as
 * in the first run. Only then does it need no replay_end_run(). */
int replay_begin_run(struct replay *replay);
void replay_end_run(struct replay *replay);

#endif
