/* The JSON writer. Inside an object every value has a key; elsewhere the key is NULL. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *file;
    int line_depth;        /* values nested at most this deep each start a line */
    bool is_in_page;       /* then no text can end the script element that holds it */
    size_t max_text_bytes; /* as written; a longer text is cut and ends in "[cut]". 0 is no limit */
    int depth;
    bool needs_comma;
};

/* `bracket` is '{' or '[' to open, and its partner to close. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* A NULL text is null. Bytes that are not UTF-8 become the replacement character. */
void json_text(struct json *json, const char *key, const char *text);
void json_integer(struct json *json, const char *key, int64_t value);
void json_real(struct json *json, const char *key, double value); /* null unless it is finite */
void json_thousandths(struct json *json, const char *key, uint64_t thousandths);
void json_null(struct json *json, const char *key);

#endif
