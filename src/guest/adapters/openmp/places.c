/* Names for the places in a program where its constructs stand. */
#include "adapters/openmp/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/code_place.h"
#include "base/lock.h"
#include "base/map.h"

static const char *const construct_names[] = {
    [CONSTRUCT_PARALLEL] = "parallel", [CONSTRUCT_TEAMS] = "teams", [CONSTRUCT_TARGET] = "target"};

static struct lock lock; /* guards the names; a leaf */
static struct map names; /* by address and construct: one call may lead to tail calls of both kinds */

__attribute__((constructor)) static void prepare_for_forks(void)
{
    lock_hold_across_forks(&lock);
}

/* For free(), or NULL. It is empty for a region of the runtime's own. */
static char *make_name(enum construct construct, const void *return_address)
{
    /* A target construct tests what the runtime returns, so it is never a tail call. */
    enum call_site site = construct == CONSTRUCT_TARGET ? SITE_OF_CONSTRUCT : call_site_of(return_address);
    if (site == SITE_OF_RUNTIME)
        return strdup("");
    if (site != SITE_OF_CONSTRUCT)
        (void)pitot_runtime_warn(openmp_runtime,
                                 "some OpenMP regions begin with a tail call, which hides their place, so several may "
                                 "share a name; compile with -fno-optimize-sibling-calls");
    const char *kind = construct_names[construct];
    char *name;
    if (site == SITE_UNKNOWN)
        return asprintf(&name, "%s (place unknown)", kind) < 0 ? NULL : name;

    const char *doubt = site == SITE_OF_CALLER ? " (place uncertain)" : "";
    struct code_place place;
    /* The runtime loads code for the host as a device from a file with a random name. */
    bool is_known = code_place_find(&place, return_address) && !strstr(place.module, "/tmpfile_");
    int length = is_known ? asprintf(&name, "%s%s" CODE_PLACE_FORMAT, kind, doubt, place.module, place.offset)
                          : asprintf(&name, "%s%s in offloaded code", kind, doubt);
    return length < 0 ? NULL : name;
}

static const char *find_name(enum construct construct, const void *return_address)
{
    uint64_t key = (uintptr_t)return_address * COUNT_OF(construct_names) + construct;
    lock_take(&lock);
    char *name = map_get(&names, key);
    lock_drop(&lock);
    if (LIKELY(name))
        return name;

    char *made = make_name(construct, return_address);
    lock_take(&lock);
    name = map_get(&names, key);
    bool is_added = !name && made && map_put(&names, key, made);
    lock_drop(&lock);
    if (is_added)
        return made;
    free(made);
    return name ? name : construct_names[construct];
}

const char *place_name(enum construct construct, const void *return_address)
{
    const char *name = find_name(construct, return_address);
    return *name ? name : NULL;
}
