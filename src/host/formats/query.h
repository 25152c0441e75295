/* A user's SQL over a trace's tables. */
#ifndef FORMATS_QUERY_H
#define FORMATS_QUERY_H

#include <stdio.h>

#include "events/trace.h"

enum query_format {
    QUERY_TABLE,
    QUERY_CSV,
    QUERY_JSON,
};

/* Runs one statement that only reads, and loads no table that it does not name. Says why if it fails. */
bool query_run(struct trace *trace, const char *sql, enum query_format format, FILE *file);

#endif
