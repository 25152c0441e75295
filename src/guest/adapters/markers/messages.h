/* From the message that a program gives a range to its name. */
#ifndef ADAPTERS_MARKERS_MESSAGES_H
#define ADAPTERS_MARKERS_MESSAGES_H

#include <stdlib.h>
#include <wchar.h>

enum {
    NAME_ROOM_BYTES = 256
};

/* Holds a name that had to be made. It needs no initialising, and name_free() after any use. */
struct name {
    char *long_text;
    char room[NAME_ROOM_BYTES];
};

/* These never return NULL, which they take as "". The result lasts as long as the message and the holder do. */
const char *name_of_narrow(struct name *name, const char *message);
const char *name_of_wide(struct name *name, const wchar_t *message, size_t most_characters);
const char *name_of_part(struct name *name, const char *message, size_t most_bytes);

static inline void name_free(struct name *name)
{
    if (name->long_text)
        free(name->long_text);
}

#endif
