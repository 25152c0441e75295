/* A YAML or JSON document as a tree. */
#include "inputs/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "inputs/json_text.h"
#include "inputs/yaml_text.h"
#include "support/messages.h"

#define BLANKS " \t\n"

void complain_at(const struct document *document, const struct node *node, const char *format, ...)
{
    char *cause;
    va_list arguments;
    va_start(arguments, format);
    must(vasprintf(&cause, format, arguments) >= 0);
    va_end(arguments);
    complain("%s:%u: %s", document->path, node->line, cause);
    free(cause);
}

/* By its content, since a pipe has no suffix: it begins with a comment, or with an object whose key is in quotes. */
static bool is_json(const char *text)
{
    text += strspn(text, BLANKS);
    if (*text != '{')
        return *text == '/';
    text += 1 + strspn(text + 1, BLANKS);
    return *text == '"' || *text == '/';
}

bool document_parse(struct document *document, const char *path, const char *text)
{
    *document = (struct document){.path = path};
    struct tree_builder builder = {.document = document};
    bool is_valid = is_json(text) ? json_text_parse(&builder, text) : yaml_text_parse(&builder, text);
    tree_builder_free(&builder);
    return is_valid;
}

void document_free(struct document *document)
{
    ARRAY_EACH (node, &document->nodes) {
        array_free(&(*node)->children);
        free(*node);
    }
    array_free(&document->nodes);
}

const struct node *node_get(const struct node *map, const char *key)
{
    for (size_t i = 0; map->kind == NODE_MAP && i < map->children.count; i += 2) {
        const struct node *value = map->children.items[i + 1];
        if (equals_ignoring_case(map->children.items[i]->text, key))
            return value->kind != NODE_SCALAR || *value->text ? value : NULL;
    }
    return NULL;
}

bool node_check_keys(const struct document *document, const struct node *map, const char *single, const char *other)
{
    const struct node *const *pairs = map->children.items;
    for (size_t i = 0; map->kind == NODE_MAP && i < map->children.count; i += 2) {
        const char *key = pairs[i]->text;
        bool is_single = list_has_name(single, key);
        if (!is_single && !list_has_name(other, key))
            warn("%s:%u: '%.100s' is ignored; Pitot reads no such key here", document->path, pairs[i]->line, key);
        for (size_t earlier = 0; is_single && i < map->own_count && earlier < i; earlier += 2) {
            if (equals_ignoring_case(pairs[earlier]->text, key))
                return fail_at(document, pairs[i], "'%s' is also on line %u; keep one", key, pairs[earlier]->line);
        }
    }
    return true;
}
