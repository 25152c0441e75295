/* A line of progress on stderr, shown only on a terminal and only once the work has turned out to be long. */
#ifndef SUPPORT_PROGRESS_H
#define SUPPORT_PROGRESS_H

#include <stdint.h>

/* These three are for one thread at a time. */
void progress_begin(const char *activity, uint64_t total);
void progress_advance(uint64_t amount);
void progress_end(void);

/* For work whose total is not known. It stays until it is wiped. */
void progress_show_count(const char *activity, uint64_t count);

/* Wipes the line, before something else is printed. Safe from any thread. */
void progress_clear(void);

#endif
