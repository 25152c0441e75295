/* Reads JSON, with yajl. */
#include "inputs/json_text.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "inputs/text_file.h"
#include "support/messages.h"

struct reader {
    struct tree_builder *builder;
    yajl_handle parser;
    const char *text;
    size_t counted_bytes; /* whose lines are in the builder's number */
};

static struct tree_builder *advance_line(struct reader *reader)
{
    for (size_t end = yajl_get_bytes_consumed(reader->parser); reader->counted_bytes < end; reader->counted_bytes++)
        reader->builder->line += reader->text[reader->counted_bytes] == '\n';
    return reader->builder;
}

static int take_text(void *reader, const char *text, size_t length)
{
    return tree_add_scalar(advance_line(reader), text, length, NULL);
}

static int take_string(void *reader, const unsigned char *text, size_t length)
{
    return take_text(reader, (const char *)text, length);
}

static int take_null(void *reader)
{
    return take_text(reader, "", 0);
}

static int take_boolean(void *reader, int is_true)
{
    const char *text = is_true ? "true" : "false";
    return take_text(reader, text, strlen(text));
}

static int open_map(void *reader)
{
    return tree_open(advance_line(reader), NODE_MAP, NULL);
}

static int open_list(void *reader)
{
    return tree_open(advance_line(reader), NODE_LIST, NULL);
}

static int close_node(void *reader)
{
    return tree_close(advance_line(reader));
}

static const yajl_callbacks callbacks = {
    .yajl_null = take_null,
    .yajl_boolean = take_boolean,
    .yajl_number = take_text,
    .yajl_string = take_string,
    .yajl_start_map = open_map,
    .yajl_map_key = take_string,
    .yajl_end_map = close_node,
    .yajl_start_array = open_list,
    .yajl_end_array = close_node,
};

bool json_text_parse(struct tree_builder *builder, const char *text)
{
    struct reader reader = {builder, .text = text};
    reader.parser = must_have(yajl_alloc(&callbacks, NULL, &reader));
    yajl_config(reader.parser, yajl_allow_comments, 1);
    builder->line = 1;
    yajl_status status = yajl_parse(reader.parser, (const unsigned char *)text, strlen(text));
    advance_line(&reader);
    if (status == yajl_status_ok)
        status = yajl_complete_parse(reader.parser);
    if (status == yajl_status_error) {
        unsigned char *cause = must_have(yajl_get_error(reader.parser, 0, NULL, 0));
        complain("%s:%u: this is no valid JSON: %s (to have it read as YAML, begin it with a line '---')",
                 builder->document->path, builder->line, trim((char *)cause));
        yajl_free_error(reader.parser, cause);
    }
    yajl_free(reader.parser);
    return status == yajl_status_ok;
}
