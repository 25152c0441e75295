/* What SQLite's plan for a statement tells. Should SQLite reword its plans, the answers become false. */
#ifndef FORMATS_QUERY_PLANS_H
#define FORMATS_QUERY_PLANS_H

#include <sqlite3.h>
#include <stdbool.h>

/* Whether it reads tables only from end to end, and only a few times: it joins none, and looks no row up. */
bool plan_only_scans(sqlite3_stmt *statement);

/* Whether it takes the steps of the model, but for some sorting. A sort that the model does without, as where it groups
 * by a key, would change the order of the rows. */
bool plan_follows(sqlite3_stmt *statement, sqlite3_stmt *model);

#endif
