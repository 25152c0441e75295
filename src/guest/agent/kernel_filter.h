/* Which kernels to take, by their names. */
#ifndef AGENT_KERNEL_FILTER_H
#define AGENT_KERNEL_FILTER_H

#include <regex.h>

#include "transport/segment.h"

struct kernel_filter {
    bool has_include;
    bool has_exclude;
    regex_t include;
    regex_t exclude;
};

/* From two variables of the environment, which need not be set. False if one is no regular expression. */
bool kernel_filter_read(struct kernel_filter *filter, const char *include_variable, const char *exclude_variable);

/* Returns MATCH_ bits. Without a pattern to include, every name is included. */
uint32_t kernel_filter_match(const struct kernel_filter *filter, const char *name);

static inline bool match_passes(uint32_t match)
{
    return (match & MATCH_INCLUDE) && !(match & MATCH_EXCLUDE);
}

#endif
