/* C++ names for people. */
#ifndef SUPPORT_DEMANGLE_H
#define SUPPORT_DEMANGLE_H

#include <stdbool.h>

enum name_detail {
    NAME_SHORT,           /* as its source has it, without its return type and its parameters */
    NAME_WITH_PARAMETERS, /* which tell overloads apart */
    NAME_WHOLE,           /* also with its return type, and its anonymous namespaces */
    NAME_DETAIL_COUNT
};

static inline bool is_mangled(const char *name)
{
    return name[0] == '_' && name[1] == 'Z';
}

/* For free(). A name that is not mangled, or not validly, stays as it is. */
char *demangle(const char *name, enum name_detail detail);

static inline char *short_name(const char *name)
{
    return demangle(name, NAME_SHORT);
}

#endif
