/* What a field of the schema holds in a row of a batch. */
#ifndef EVENTS_CELLS_H
#define EVENTS_CELLS_H

#include "events/batch.h"

/* UNKNOWN, NaN and a NULL text are null. */
union cell {
    int64_t integer;
    double real;
    const char *text;
};

/* Of a field of the batch's kind that is no shape, and is not made by a table. Its text lasts as long as the trace. */
union cell batch_cell(const struct batch *batch, const struct field *field, size_t row);

/* The same for every row. */
void batch_cells(const struct batch *batch, const struct field *field, union cell *cells);

#endif
