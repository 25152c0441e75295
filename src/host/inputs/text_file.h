/* A text file as people save it. */
#ifndef INPUTS_TEXT_FILE_H
#define INPUTS_TEXT_FILE_H

#include <stddef.h>

enum {
    MAX_INPUT_BYTES = 16 << 20
};

/* The whole file, for free(), which must be UTF-8, or UTF-16 with a byte order mark. It comes as UTF-8 with no such
 * mark, with '\n' for every kind of line end, and with plain spaces. NULL, after saying why, on failure. */
char *text_file_read(const char *path, size_t max_bytes);

/* Cuts the blanks off both ends. */
char *trim(char *text);

#endif
