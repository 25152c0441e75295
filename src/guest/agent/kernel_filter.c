/* Which kernels to take, by their names. */
#include "agent/kernel_filter.h"

#include <stdlib.h>

static bool read_pattern(const char *variable, regex_t *pattern, bool *is_set)
{
    const char *setting = getenv(variable);
    *is_set = setting != NULL;
    return !setting || regcomp(pattern, setting, REG_EXTENDED | REG_NOSUB) == 0;
}

bool kernel_filter_read(struct kernel_filter *filter, const char *include_variable, const char *exclude_variable)
{
    return read_pattern(include_variable, &filter->include, &filter->has_include) &&
           read_pattern(exclude_variable, &filter->exclude, &filter->has_exclude);
}

uint32_t kernel_filter_match(const struct kernel_filter *filter, const char *name)
{
    bool is_included = !filter->has_include || regexec(&filter->include, name, 0, NULL, 0) == 0;
    bool is_excluded = filter->has_exclude && regexec(&filter->exclude, name, 0, NULL, 0) == 0;
    return MATCH_TRIED | (is_included ? MATCH_INCLUDE : 0U) | (is_excluded ? MATCH_EXCLUDE : 0U);
}
