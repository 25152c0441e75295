/* The names under which kernels are shown. Each mangled name is given more detail for as long as it has a namesake. */
#include "events/kernel_names.h"

#include <string.h>

#include "events/definitions.h"
#include "support/demangle.h"
#include "support/messages.h"

struct candidate {
    const char *raw_name;
    const char *name;
    bool is_settled;
};

/* The work on one trace. */
struct naming {
    struct trace *trace;
    ARRAY(struct candidate) candidates;
    struct map known;     /* the raw names among them */
    struct map owners;    /* the raw name that first had each name, at the present detail */
    struct map ambiguous; /* the names that several have */
    struct map suspects;  /* of one stream: the names that would be so if the string with this id were a kernel's */
};

static void take_mangled(uint64_t id, const char *text, void *user)
{
    (void)id;
    struct naming *naming = user;
    const char *raw_name = is_mangled(text) ? trace_intern(naming->trace, text) : NULL;
    if (raw_name && !map_get(&naming->known, name_id(raw_name)))
        must(map_put(&naming->known, name_id(raw_name), naming) &&
             array_push(&naming->candidates, (struct candidate){.raw_name = raw_name}));
}

static uint64_t key_of(const char *name)
{
    return hash_bytes(name, strlen(name));
}

static void take_plain(uint64_t id, const char *text, void *user)
{
    struct naming *naming = user;
    if (!is_mangled(text) && map_get(&naming->owners, key_of(text)))
        must(map_put(&naming->suspects, id, (void *)trace_intern(naming->trace, text)));
}

static void take_dispatch(const struct record *record, void *user)
{
    struct naming *naming = user;
    const char *name = map_remove(&naming->suspects, ((const struct dispatch_record *)record->fields)->name);
    if (name)
        must(map_put(&naming->ambiguous, key_of(name), naming));
}

/* A kernel with C's linkage is a namesake too, but a range is not. */
static void find_plain_namesakes(struct naming *naming)
{
    ARRAY_EACH (process, &naming->trace->processes) {
        process_read_strings(*process, take_plain, naming);
        if (naming->suspects.count)
            stream_read(&(*process)->stream, KIND_BIT(RECORD_DISPATCH), take_dispatch, naming);
        map_free(&naming->suspects, NULL);
    }
}

/* AMD's descriptor of a kernel is that kernel. */
static size_t symbol_length(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcmp(suffix, ".kd") == 0 ? (size_t)(suffix - name) : strlen(name);
}

static bool is_same_symbol(const char *left, const char *right)
{
    size_t length = symbol_length(left);
    return length == symbol_length(right) && strncmp(left, right, length) == 0;
}

static void propose_names(struct naming *naming, enum name_detail detail)
{
    map_free(&naming->ambiguous, NULL);
    ARRAY_EACH (candidate, &naming->candidates) {
        if (candidate->is_settled)
            continue;
        char *name = demangle(candidate->raw_name, detail);
        candidate->name = trace_intern(naming->trace, name);
        free(name);
        uint64_t key = key_of(candidate->name);
        const char *owner = map_get(&naming->owners, key);
        if (!owner)
            must(map_put(&naming->owners, key, (void *)candidate->raw_name));
        else if (!is_same_symbol(owner, candidate->raw_name))
            must(map_put(&naming->ambiguous, key, naming));
    }
    if (detail == NAME_SHORT && naming->candidates.count)
        find_plain_namesakes(naming);
    map_free(&naming->owners, NULL);
}

static void settle_names(struct naming *naming, const struct naming *all, size_t count)
{
    ARRAY_EACH (candidate, &naming->candidates) {
        bool is_ambiguous = false;
        for (size_t i = 0; i < count && !candidate->is_settled; i++)
            is_ambiguous |= map_get(&all[i].ambiguous, key_of(candidate->name)) != NULL;
        candidate->is_settled = !is_ambiguous;
    }
}

/* Where no detail is enough, as for the anonymous namespaces of two files, the raw name stays. */
static void keep_names(struct naming *naming)
{
    ARRAY_EACH (candidate, &naming->candidates)
        must(map_put(&naming->trace->kernel_names, name_id(candidate->raw_name),
                     (void *)(candidate->is_settled ? candidate->name : candidate->raw_name)));
    naming->trace->has_kernel_names = true;
    array_free(&naming->candidates);
    map_free(&naming->known, NULL);
    map_free(&naming->ambiguous, NULL);
}

static void name_kernels(struct naming *all, size_t count)
{
    for (struct naming *naming = all; naming < all + count; naming++) {
        ARRAY_EACH (process, &naming->trace->processes)
            process_read_strings(*process, take_mangled, naming);
    }
    for (enum name_detail detail = 0; detail < NAME_DETAIL_COUNT; detail++) {
        for (size_t i = 0; i < count; i++)
            propose_names(&all[i], detail);
        for (size_t i = 0; i < count; i++)
            settle_names(&all[i], all, count);
    }
    for (size_t i = 0; i < count; i++)
        keep_names(&all[i]);
}

void trace_name_kernels(struct trace *trace)
{
    if (!trace->has_kernel_names)
        name_kernels(&(struct naming){.trace = trace}, 1);
}

void traces_agree_on_kernel_names(struct trace *one, struct trace *other)
{
    name_kernels((struct naming[]){{.trace = one}, {.trace = other}}, 2);
}
