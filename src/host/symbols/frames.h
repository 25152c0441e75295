/* The functions and source lines of a place in a program's file. */
#ifndef SYMBOLS_FRAMES_H
#define SYMBOLS_FRAMES_H

#include "base/array.h"
#include "support/frame_text.h"

struct module;

typedef ARRAY(struct source_frame) source_frames;

/* The place's own frame, then one for each function that its code was inlined into. Its own has no function if no
 * symbol covers the offset. The caller owns the array and its texts. */
source_frames find_frames(struct module *module, uint64_t offset);

#endif
