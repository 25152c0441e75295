/* The SQL functions median(x) and percentile(x, p). They are exact, and a large group spills. */
#ifndef FORMATS_PERCENTILE_H
#define FORMATS_PERCENTILE_H

#include <sqlite3.h>

void percentile_register(sqlite3 *database);

#endif
