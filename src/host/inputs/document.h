/* A YAML or JSON document as a tree. An alias shares its node, and counts as the whole of it against the limit. */
#ifndef INPUTS_DOCUMENT_H
#define INPUTS_DOCUMENT_H

#include "base/array.h"
#include "base/compiler.h"

enum {
    MAX_DOCUMENT_DEPTH = 32,
    MAX_DOCUMENT_NODES = 1 << 20,
    MAX_TAG_DIRECTIVES = 64,
};

enum node_kind {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
};

struct node {
    enum node_kind kind;
    unsigned line;
    size_t expanded_count;
    size_t expanded_bytes;
    ARRAY(const struct node *) children; /* of a map: each key, which is a scalar, and then its value */
    size_t own_count;                    /* of a map: the children before those that it merges in */
    char text[];                         /* "" for null, and for what is no scalar */
};

struct document {
    const char *path;
    const struct node *root; /* NULL if the file holds nothing */
    ARRAY(struct node *) nodes;
};

/* Says why if it fails. Needs document_free() either way. */
bool document_parse(struct document *document, const char *path, const char *text);
void document_free(struct document *document);

/* The value for a key in any letter case, or NULL. It is NULL too if the value is null, or the node is no map. */
const struct node *node_get(const struct node *map, const char *key);

/* So that no key of a map is dropped in silence: refuses one of the `single` ones that comes twice, and warns of each
 * that is in neither list. The lists have commas between their names. */
bool node_check_keys(const struct document *document, const struct node *map, const char *single, const char *other);

/* Complains with the file and the line, and gives false. */
PRINTF_LIKE(3) void complain_at(const struct document *document, const struct node *node, const char *format, ...);
#define fail_at(...) (complain_at(__VA_ARGS__), false)

#endif
