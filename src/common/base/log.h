/* Messages from libpitot: the log, and the cause of each thread's latest failure. All keep errno. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include <stdatomic.h>

#include <pitot/types.h>

#include "base/compiler.h"

extern _Atomic int log_level;

static inline bool log_wants(pitot_log_level level)
{
    return (int)level <= atomic_load_explicit(&log_level, memory_order_relaxed);
}

/* Never call it with a lock held: the callback is the user's. */
PRINTF_LIKE(2) void log_message(pitot_log_level level, const char *format, ...);

COLD PRINTF_LIKE(1) void set_last_error(const char *format, ...);

/* Sets the text of pitot_last_error(), and gives `status`. */
#define FAILURE(status, ...) (set_last_error(__VA_ARGS__), (status))

/* The failure for a NULL where a pointer is needed. */
#define NULL_ARGUMENT() FAILURE(PITOT_ERROR_ARGUMENT, "%s: a required argument is NULL", __func__)

#endif
