/* Reads JSON, with yajl. */
#ifndef INPUTS_JSON_TEXT_H
#define INPUTS_JSON_TEXT_H

#include "inputs/tree_builder.h"

/* Says why if it fails. */
bool json_text_parse(struct tree_builder *builder, const char *text);

#endif
