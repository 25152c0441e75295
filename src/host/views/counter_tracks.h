/* A curve for each metric of each process: at its value while a kernel runs, and at 0 between kernels. */
#ifndef VIEWS_COUNTER_TRACKS_H
#define VIEWS_COUNTER_TRACKS_H

#include "views/timeline.h"

/* `process_tracks` holds each process's declared track, by its id less 1. New tracks are numbered after `last_track`.
 */
void counter_tracks_write(struct trace *trace, const struct timeline_format *format, void *writer,
                          const struct track *process_tracks, uint32_t last_track);

#endif
