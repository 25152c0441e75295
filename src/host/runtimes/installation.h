/* Pitot's private files. They are found from this executable, so the prefix may move. */
#ifndef RUNTIMES_INSTALLATION_H
#define RUNTIMES_INSTALLATION_H

#include <stdbool.h>

#define AGENT_FILE "libpitot-agent.so"
#define TOOLS_VARIABLE "PITOT_TOOLS"

/* For free(). */
char *installed_path(const char *name);
bool is_installed(const char *name);

/* The private folder, for free(), of a recording that this process itself runs under. NULL if there is none. */
char *outer_installation(void);

#endif
