/* Text from a traced program, which may hold any bytes. */
#ifndef SUPPORT_UNICODE_H
#define SUPPORT_UNICODE_H

#include <stddef.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* Reads one character, and returns its length in bytes, or 0 if the bytes are not UTF-8. */
size_t utf8_decode(const char *text, uint32_t *character);

/* The bytes before the end, or before the first that is not UTF-8. */
size_t utf8_valid_length(const char *text);

/* A copy for free(), with the replacement character for each byte that is not UTF-8. */
char *text_made_valid(const char *text);

/* A copy for free() that only shows itself: what could steer a terminal is written as an escape. If it is wider than
 * `max_columns`, at least 4, it is cut and ends in "...". */
char *text_for_terminal(const char *text, size_t max_columns);

/* Of text that text_for_terminal() gave. */
size_t text_columns(const char *text);

#endif
