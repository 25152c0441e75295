/* The words for a place in a program's file: its function and source line. */
#ifndef SYMBOLS_FRAMES_H
#define SYMBOLS_FRAMES_H

#include "symbols/modules.h"

/* Such as "solve (heat.c:42)" or "solve+0x1c", then a line for each function that the code was inlined into. For
 * free(). NULL if no symbol covers the offset. */
char *describe_frames(struct module *module, uint64_t offset);

#endif
