/* For authors of applications: name the phases of a program, and choose what is captured.
 * With no tool loaded each of these costs a call, and succeeds. All are safe from any thread, but not from a signal
 * handler. A name is copied, and each different one is kept until the process ends, so do not put a counter in it. */
#ifndef PITOT_MARKER_H
#define PITOT_MARKER_H

#include <pitot/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Ranges that nest on the calling thread. A pop with none open fails with PITOT_ERROR_STATE. A push that fails for a
 * NULL name still needs its pop. */
PITOT_API pitot_status pitot_range_push(const char *name);
PITOT_API pitot_status pitot_range_pop(void);

/* A range that any thread may stop, and that need not nest. The id is 0 after a failure, and else never. */
PITOT_API uint64_t pitot_range_start(const char *name);
PITOT_API pitot_status pitot_range_stop(uint64_t id);

/* A moment. */
PITOT_API pitot_status pitot_mark(const char *name);

/* Ask tools to capture nothing that begins until the resume, on any thread. They do not nest. */
PITOT_API pitot_status pitot_pause(void);
PITOT_API pitot_status pitot_resume(void);

#ifdef __cplusplus
}
#endif

#endif
