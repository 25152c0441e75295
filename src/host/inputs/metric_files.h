/* Files that define metrics: both of AMD's YAML layouts, and a short form. */
#ifndef INPUTS_METRIC_FILES_H
#define INPUTS_METRIC_FILES_H

#include "metrics/catalog.h"

/* Makes a catalog of the defaults and then each file, which replaces what came before it. Says why
 * if it fails. Needs catalog_free() either way. */
bool metric_files_load(struct catalog *catalog, const char *const *paths, size_t count);

/* The same for one file's text, into an existing catalog. */
bool metric_text_load(struct catalog *catalog, const char *path, const char *text, unsigned layer);

#endif
