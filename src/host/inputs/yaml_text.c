/* Reads YAML, with libyaml. */
#include "inputs/yaml_text.h"

#include <string.h>
#include <yaml.h>

#include "base/text.h"
#include "support/messages.h"

enum {
    QUOTED_BYTES = 40
};

static bool take_scalar(struct tree_builder *builder, const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (strcmp(text, "~") == 0 || equals_ignoring_case(text, "null"));
    return tree_add_scalar(builder, text, is_null ? 0 : event->data.scalar.length,
                           (const char *)event->data.scalar.anchor);
}

static bool take_event(struct tree_builder *builder, const yaml_event_t *event)
{
    builder->line = (unsigned)event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return take_scalar(builder, event);
    case YAML_ALIAS_EVENT:
        return tree_add_alias(builder, (const char *)event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return tree_open(builder, NODE_LIST, (const char *)event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return tree_open(builder, NODE_MAP, (const char *)event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return builder->depth && tree_close(builder);
    default:
        return true;
    }
}

static bool explain_syntax(const yaml_parser_t *parser, const char *path, const char *text)
{
    must(parser->error != YAML_MEMORY_ERROR);
    size_t line = parser->problem_mark.line + 1;
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset && text[i]; i++)
        line += text[i] == '\n';
    const char *start = text;
    for (size_t i = 1; i < line && strchr(start, '\n'); i++)
        start = strchr(start, '\n') + 1;
    return fail("%s:%zu: this is no valid YAML: %s, in '%.*s'%s", path, line, parser->problem,
                (int)MIN(strcspn(start, "\n"), (size_t)QUOTED_BYTES), start,
                start[strspn(start, " ")] == '\t' ? " (YAML is indented with spaces, not tabs)" : "");
}

/* libyaml compares each with all before it, ahead of its first event. */
static bool has_few_directives(const char *path, const char *text)
{
    size_t count = 0;
    for (; count <= MAX_TAG_DIRECTIVES && (text = strchr(text, '%')); text++)
        count += strncmp(text, "%TAG", strlen("%TAG")) == 0;
    return count <= MAX_TAG_DIRECTIVES ||
           fail("%s: the file has more than %d %%TAG directives", path, MAX_TAG_DIRECTIVES);
}

bool yaml_text_parse(struct tree_builder *builder, const char *text)
{
    const char *path = builder->document->path;
    yaml_parser_t parser;
    must(yaml_parser_initialize(&parser));
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)text, strlen(text));
    bool is_valid = has_few_directives(path, text);
    for (bool has_ended = false; is_valid && !has_ended;) {
        yaml_event_t event;
        is_valid =
            yaml_parser_parse(&parser, &event) ? take_event(builder, &event) : explain_syntax(&parser, path, text);
        has_ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return is_valid;
}
