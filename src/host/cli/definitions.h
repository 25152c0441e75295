/* The --defs option, which several commands have. */
#ifndef CLI_DEFINITIONS_H
#define CLI_DEFINITIONS_H

#include "cli/command.h"
#include "metrics/catalog.h"

/* clang-format off */
#define DEFS_OPTION {"defs", 0, "FILE", "metric definitions in YAML; may be repeated"}
/* clang-format on */

/* The defaults, and the files of the `option`. Says why if it fails. Needs catalog_free() either way. */
bool load_definitions(const struct invocation *invocation, int option, struct catalog *catalog);

/* Says so if any of the files' metrics has a cycle, or nests too deeply. */
bool check_definitions(const struct catalog *catalog);

/* Those that the definitions name, less `left_out`, as text for free(). */
char *list_architectures(const struct catalog *catalog, const char *left_out);

/* Says so if the definitions name architectures, and neither they nor an adapter know this one. */
bool check_architecture(const struct catalog *catalog, const char *architecture);

#endif
