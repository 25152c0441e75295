/* Ranges, marks and pauses. */
#ifndef CORE_MARKERS_H
#define CORE_MARKERS_H

/* Starts the tools, as any first marker does. */
void markers_start(void);

#endif
