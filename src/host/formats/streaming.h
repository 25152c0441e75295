/* Runs SQL that only reads tables from end to end without storing them in SQLite: virtual tables hand it the rows,
 * already grouped if it groups them. They come in the order that stored tables would give, so the result is the same.
 * Whatever looks rows up, as a join does, is better served by stored tables and the indexes that SQLite makes. */
#ifndef FORMATS_STREAMING_H
#define FORMATS_STREAMING_H

#include <sqlite3.h>

#include "events/trace.h"

/* `stored` is a statement on the tables of database_create(), which may be empty. Returns the same statement on virtual
 * tables, or NULL if it does not suit them. In either case `database` then needs sqlite3_close(). */
sqlite3_stmt *streaming_prepare(struct trace *trace, sqlite3_stmt *stored, sqlite3 **database);

#endif
