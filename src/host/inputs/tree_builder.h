/* Builds a document's tree from a parser's events, so that a limit is met before the memory is spent. */
#ifndef INPUTS_TREE_BUILDER_H
#define INPUTS_TREE_BUILDER_H

#include "base/symbols.h"
#include "inputs/document.h"

/* Set the document, and leave the rest zero. The parser keeps `line` up to date. */
struct tree_builder {
    struct document *document;
    unsigned line;
    struct {
        struct node *node;
        const struct symbol *anchor;
    } open[MAX_DOCUMENT_DEPTH];
    size_t depth;
    size_t expanded_count;
    size_t expanded_bytes;
    struct symbols anchor_names;
    struct map anchors; /* finished nodes, by symbol: one cannot contain itself */
};

/* Each says why if it fails. An anchor may be NULL, and a null is a scalar of no length. */
bool tree_open(struct tree_builder *builder, enum node_kind kind, const char *anchor);
bool tree_close(struct tree_builder *builder);
bool tree_add_scalar(struct tree_builder *builder, const char *text, size_t length, const char *anchor);
bool tree_add_alias(struct tree_builder *builder, const char *anchor);

/* The document keeps its nodes. */
void tree_builder_free(struct tree_builder *builder);

#endif
