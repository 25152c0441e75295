/* Lists in strings, and strings cut to fit. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define CUT_MARK "[cut]"

/* Copies `text` with its NUL into `room` bytes, which must be more than CUT_MARK needs. Text that does not fit ends in
 * CUT_MARK, after a whole character. Returns the length copied. Safe in a signal handler. */
size_t string_copy_or_cut(char *destination, size_t room, const char *text);

/* Steps through a list with `separator` between its items, and passes over empty ones. False at the end. */
bool list_next(const char **cursor, char separator, const char **item, size_t *length);

/* Whether a list with commas holds `name`, whatever the letter case and the blanks around its items. */
bool list_has_name(const char *list, const char *name);

#endif
