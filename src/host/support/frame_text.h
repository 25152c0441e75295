/* The words for one frame of a call stack. */
#ifndef SUPPORT_FRAME_TEXT_H
#define SUPPORT_FRAME_TEXT_H

#include <stdbool.h>
#include <stdint.h>

struct source_frame {
    char *function; /* NULL if no symbol covers the place */
    char *file;     /* NULL if there is no line */
    uint64_t line;
    bool is_near;             /* the place has no line, and this is the next that has one */
    bool has_function_offset; /* only where no line places it exactly */
    uint64_t function_offset;
};

/* Such as "solve (heat.c:42)" or "solve+0x1c", or with no function "app+0x1234". For free(). */
char *frame_text(const struct source_frame *frame, const char *module_path, uint64_t offset);

#endif
