/* Builds a document's tree from a parser's events. */
#include "inputs/tree_builder.h"

#include <string.h>

#include "inputs/text_file.h"
#include "support/messages.h"

#define MERGE_KEY "<<"

#define fail_here(builder, format, ...) fail("%s:%u: " format, (builder)->document->path, (builder)->line, __VA_ARGS__)

static const struct symbol *anchor_named(struct tree_builder *builder, const char *name)
{
    return name ? must_have(symbols_intern(&builder->anchor_names, name, strlen(name))) : NULL;
}

static struct node *new_node(struct tree_builder *builder, enum node_kind kind, const char *text, size_t length)
{
    struct node *node = must_have(malloc(sizeof *node + length + 1));
    *node = (struct node){kind, builder->line, .expanded_count = 1, .expanded_bytes = length + 1};
    *(char *)mempcpy(node->text, text, length) = '\0';
    must(array_push(&builder->document->nodes, node));
    return node;
}

static bool count_against_limits(struct tree_builder *builder, const struct node *node)
{
    builder->expanded_count += node->expanded_count;
    builder->expanded_bytes += node->expanded_bytes;
    return (builder->expanded_count <= MAX_DOCUMENT_NODES && builder->expanded_bytes <= MAX_INPUT_BYTES) ||
           fail_here(builder, "with its aliases expanded, the file has more than %d items or %d MiB",
                     MAX_DOCUMENT_NODES, MAX_INPUT_BYTES >> 20);
}

/* `merged` is a map, or a list of them. */
static bool merge(const struct document *document, struct node *map, const struct node *merged)
{
    bool is_list = merged->kind == NODE_LIST;
    for (size_t i = 0; i < (is_list ? merged->children.count : 1); i++) {
        const struct node *source = is_list ? merged->children.items[i] : merged;
        if (source->kind != NODE_MAP)
            return fail_at(document, source, "'" MERGE_KEY "' needs a map, or a list of maps");
        ARRAY_EACH (child, &source->children)
            must(array_push(&map->children, *child));
    }
    return true;
}

/* A map's own keys are found first, so what it merges in goes to its end. */
static bool apply_merges(const struct document *document, struct node *map)
{
    size_t written_count = map->children.count;
    size_t kept = 0;
    for (size_t i = 0; i < written_count; i += 2) {
        const struct node *key = map->children.items[i];
        const struct node *value = map->children.items[i + 1];
        if (key->kind != NODE_SCALAR)
            return fail_at(document, key, "a key must be plain text");
        if (strcmp(key->text, MERGE_KEY) != 0) {
            map->children.items[kept++] = key;
            map->children.items[kept++] = value;
        } else if (!merge(document, map, value)) {
            return false;
        }
    }
    map->own_count = kept;
    for (size_t i = written_count; i < map->children.count; i++)
        map->children.items[kept++] = map->children.items[i];
    map->children.count = kept;
    return true;
}

static bool attach(struct tree_builder *builder, const struct node *node, const struct symbol *anchor)
{
    if (anchor)
        must(map_put(&builder->anchors, (uintptr_t)anchor, (void *)node));
    if (builder->depth) {
        struct node *parent = builder->open[builder->depth - 1].node;
        parent->expanded_count += node->expanded_count;
        parent->expanded_bytes += node->expanded_bytes;
        must(array_push(&parent->children, node));
        return true;
    }
    if (node->kind == NODE_SCALAR && !*node->text)
        return true;
    if (builder->document->root)
        return fail_at(builder->document, node, "a second document begins here; give one in each file");
    builder->document->root = node;
    return true;
}

bool tree_open(struct tree_builder *builder, enum node_kind kind, const char *anchor)
{
    if (builder->depth == MAX_DOCUMENT_DEPTH)
        return fail_here(builder, "the file nests more than %d deep", MAX_DOCUMENT_DEPTH);
    struct node *node = new_node(builder, kind, "", 0);
    builder->open[builder->depth].node = node;
    builder->open[builder->depth++].anchor = anchor_named(builder, anchor);
    return count_against_limits(builder, node);
}

bool tree_close(struct tree_builder *builder)
{
    struct node *node = builder->open[--builder->depth].node;
    return (node->kind != NODE_MAP || apply_merges(builder->document, node)) &&
           attach(builder, node, builder->open[builder->depth].anchor);
}

bool tree_add_scalar(struct tree_builder *builder, const char *text, size_t length, const char *anchor)
{
    const struct node *node = new_node(builder, NODE_SCALAR, text, length);
    if (strlen(node->text) != length)
        return fail_here(builder, "there is a NUL after '%.40s'", node->text);
    return count_against_limits(builder, node) && attach(builder, node, anchor_named(builder, anchor));
}

bool tree_add_alias(struct tree_builder *builder, const char *anchor)
{
    const struct node *node = map_get(&builder->anchors, (uintptr_t)anchor_named(builder, anchor));
    if (!node)
        return fail_here(builder, "the alias '*%s' names nothing that is complete above it", anchor);
    return count_against_limits(builder, node) && attach(builder, node, NULL);
}

void tree_builder_free(struct tree_builder *builder)
{
    map_free(&builder->anchors, NULL);
    symbols_free(&builder->anchor_names);
}
