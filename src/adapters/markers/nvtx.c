/* NVTX 3, through its injection interface, which is declared here so that a build needs no CUDA toolkit.
 * All domains share one stack of ranges on each thread, and their names are not kept. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include <pitot/marker.h>

#include "base/compiler.h"

enum {
    EXPORT_TABLE_CALLBACKS = 1,
    MODULE_CORE = 1,
    MODULE_DOMAINS = 5,
    MESSAGE_NARROW = 1,
    MESSAGE_WIDE = 2,
    MESSAGE_REGISTERED = 3,
    MAX_UTF8_BYTES = 4,
};

typedef void (*any_function)(void);

struct callbacks_table {
    size_t size;
    int (*get_module)(int module, any_function ***slots, unsigned *highest_id);
};

struct attributes {
    uint16_t version;
    uint16_t size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type;
    int32_t reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

/* What the handle of a registered string points to. */
struct registered {
    char *text;
    struct registered *next;
};

static FAST_THREAD_LOCAL int depth;
static _Atomic(struct registered *) handles;

/* Not wcstombs(), which follows the program's locale. For free(). */
static char *to_utf8(const wchar_t *wide)
{
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    char *text = calloc((wide ? wcslen(wide) : 0) * MAX_UTF8_BYTES + 1, 1);
    for (char *end = text; text && wide && *wide; wide++) {
        uint32_t character = MIN((uint32_t)*wide, 0x1FFFFFU);
        int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        *end++ = (char)(leads[more] | character >> 6 * more);
        while (more-- > 0)
            *end++ = (char)(0x80 | (character >> 6 * more & 0x3F));
    }
    return text;
}

static uint64_t mark(const char *name)
{
    return pitot_mark(name ? name : "");
}

static uint64_t start(const char *name)
{
    return pitot_range_start(name ? name : "");
}

static uint64_t push(const char *name)
{
    (void)pitot_range_push(name ? name : "");
    return (uint64_t)depth++;
}

static int pop(void)
{
    if (depth == 0)
        return -1;
    (void)pitot_range_pop();
    return --depth;
}

static uint64_t with_wide(uint64_t (*action)(const char *), const wchar_t *wide)
{
    char *name = to_utf8(wide);
    uint64_t result = action(name);
    free(name);
    return result;
}

static uint64_t with_attributes(uint64_t (*action)(const char *), const struct attributes *attributes)
{
    int32_t type = attributes && attributes->message ? attributes->message_type : 0;
    if (type == MESSAGE_WIDE)
        return with_wide(action, attributes->message);
    if (type == MESSAGE_REGISTERED)
        return action(((const struct registered *)attributes->message)->text);
    return action(type == MESSAGE_NARROW ? attributes->message : "");
}

#define EVERY_FORM(action, type)                                                            \
    static type action##_narrow(const char *name)                                           \
    {                                                                                       \
        return (type)action(name);                                                          \
    }                                                                                       \
    static type action##_wide(const wchar_t *name)                                          \
    {                                                                                       \
        return (type)with_wide(action, name);                                               \
    }                                                                                       \
    static type action##_described(const struct attributes *attributes)                     \
    {                                                                                       \
        return (type)with_attributes(action, attributes);                                   \
    }                                                                                       \
    static type action##_in_domain(const void *domain, const struct attributes *attributes) \
    {                                                                                       \
        (void)domain;                                                                       \
        return action##_described(attributes);                                              \
    }

EVERY_FORM(mark, int)
EVERY_FORM(start, uint64_t)
EVERY_FORM(push, int)

static void stop_in_domain(const void *domain, uint64_t id)
{
    (void)domain;
    (void)pitot_range_stop(id);
}

/* Takes over the text. NVTX has no way to give a string back, so a handle lasts as long as the process. */
static const struct registered *keep(char *text)
{
    struct registered *handle = text ? malloc(sizeof *handle) : NULL;
    if (!handle) {
        free(text);
        return NULL;
    }
    handle->text = text;
    handle->next = atomic_exchange(&handles, handle);
    return handle;
}

static const struct registered *register_narrow(const void *domain, const char *text)
{
    (void)domain;
    return keep(strdup(text ? text : ""));
}

static const struct registered *register_wide(const void *domain, const wchar_t *text)
{
    (void)domain;
    return keep(to_utf8(text));
}

/* By NVTX's callback ids. What is left out it turns into a call that does nothing. */
static const any_function core_functions[] = {
    [1] = (any_function)mark_described,   [2] = (any_function)mark_narrow,    [3] = (any_function)mark_wide,
    [4] = (any_function)start_described,  [5] = (any_function)start_narrow,   [6] = (any_function)start_wide,
    [7] = (any_function)pitot_range_stop, [8] = (any_function)push_described, [9] = (any_function)push_narrow,
    [10] = (any_function)push_wide,       [11] = (any_function)pop,
};
static const any_function domain_functions[] = {
    [1] = (any_function)mark_in_domain,
    [2] = (any_function)start_in_domain,
    [3] = (any_function)stop_in_domain,
    [4] = (any_function)push_in_domain,
    [5] = (any_function)pop,
    [10] = (any_function)register_narrow,
    [11] = (any_function)register_wide,
};

static bool fill_module(const struct callbacks_table *table, int module, const any_function *functions, size_t count)
{
    any_function **slots = NULL;
    unsigned highest_id = 0;
    if (!table->get_module(module, &slots, &highest_id) || !slots)
        return false;
    for (size_t id = 0; id < count && id <= highest_id; id++) {
        if (functions[id] && slots[id])
            *slots[id] = functions[id];
    }
    return true;
}

/* Called once for each module of the program that uses NVTX, perhaps on several threads at once. */
PITOT_API int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id));

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
    const struct callbacks_table *table = get_export_table(EXPORT_TABLE_CALLBACKS);
    return table && table->size >= sizeof *table &&
           fill_module(table, MODULE_CORE, core_functions, COUNT_OF(core_functions)) &&
           fill_module(table, MODULE_DOMAINS, domain_functions, COUNT_OF(domain_functions));
}
