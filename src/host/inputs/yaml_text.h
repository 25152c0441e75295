/* Reads YAML, with libyaml. */
#ifndef INPUTS_YAML_TEXT_H
#define INPUTS_YAML_TEXT_H

#include "inputs/tree_builder.h"

/* Says why if it fails. */
bool yaml_text_parse(struct tree_builder *builder, const char *text);

#endif
