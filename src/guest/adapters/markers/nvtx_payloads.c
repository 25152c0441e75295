/* NVTX's payload extension: ranges and marks whose message lies in a struct of the program's, as a schema says. */
#include "adapters/markers/nvtx.h"

#include <string.h>

#include <pitot/marker.h>

#include "base/lock.h"

#define FIRST_CHOSEN_ID (UINT64_C(1) << 32) /* those below are the program's to choose */

enum {
    MODULE_PAYLOAD = 2,
    COMPATIBILITY_MAJOR = 1,
};

enum {
    HAS_NAME = 1 << 1,
    HAS_ALIGNMENT = 1 << 7,
    HAS_SCHEMA_ID = 1 << 8,
    HAS_ENUM_ID = 1 << 5,
};

enum {
    ENTRY_POINTER = 1 << 1,
    ENTRY_RELATIVE = 3 << 2,
    ENTRY_ARRAY = 7 << 4,
    ENTRY_FIXED_ARRAY = 1 << 4,
    ENTRY_TERMINATED_ARRAY = 2 << 4,
    ENTRY_ROLE = 3 << 10,
    ENTRY_MESSAGE = 1 << 10,
};

enum {
    TYPE_STRING = 75,
    TYPE_UTF8 = 76,
    TYPE_UTF32 = 78,
    TYPE_REGISTERED = 80,
};

/* Of the numbers, characters and handles, by type. */
/* clang-format off */
static const uint8_t type_bytes[] = {
    [1] = 1, 1, sizeof(short), sizeof(short), sizeof(int), sizeof(int), sizeof(long), sizeof(long), 8, 8,
    [11] = 1, 1, 2, 2, 4, 4, 8, 8, sizeof(float), sizeof(double), sizeof(long double), sizeof(size_t), sizeof(void *),
    [24] = sizeof(wchar_t), 1, 2, 4,
    [32] = 1, 16, 16,
    [42] = 2, 4, 8, 16,
    [50] = 2, 0, 4,
    [68] = 4, 4, 8, 4, 8, 4, 8,
    [TYPE_STRING] = 1, 1, 2, 4,
    [TYPE_REGISTERED] = sizeof(void *),
};
/* clang-format on */

struct entry {
    uint64_t flags;
    uint64_t type;
    const char *name;
    const char *description;
    uint64_t length;
    uint64_t offset; /* 0 after the first entry: where a compiler would put it */
    const void *semantics;
    const void *reserved;
};

struct schema_attributes {
    uint64_t fields;
    const char *name;
    uint64_t type;
    uint64_t flags;
    const struct entry *entries;
    size_t entry_count;
    size_t static_bytes;
    size_t packing;
    uint64_t id;
};

struct enum_attributes {
    uint64_t fields;
    const char *name;
    const void *entries;
    size_t entry_count;
    size_t bytes;
    uint64_t id;
};

struct module {
    uint16_t version;
    uint16_t size;
    uint16_t id;
    uint16_t compatibility;
    size_t segment_count;
    struct {
        size_t id;
        size_t slot_count;
        any_function *slots;
    } * segments;
};

/* Lasts as long as the process. */
struct schema {
    struct entry message; /* with its offset worked out, and a type of 0 if there is none */
    char name[];
};

static struct lock lock;   /* guards the schemas; a leaf */
static struct map schemas; /* by schema_key() */
static _Atomic uint64_t next_id = FIRST_CHOSEN_ID;

__attribute__((constructor)) static void prepare_for_forks(void)
{
    lock_hold_across_forks(&lock);
}

/* Each domain has its own ids. */
static uint64_t schema_key(const struct symbol *domain, uint64_t id)
{
    return hash_bytes((const uint64_t[]){stack_of(domain), id}, 2 * sizeof id);
}

static bool is_string(const struct entry *entry)
{
    return entry->type >= TYPE_STRING && entry->type <= TYPE_UTF32;
}

static bool is_pointer(const struct entry *entry)
{
    return (entry->flags & ENTRY_POINTER) || (is_string(entry) && !(entry->flags & ENTRY_ARRAY) && !entry->length);
}

/* Gives the size of one element, and of them all. Either is 0 if it is not known. */
static size_t measure(const struct entry *entry, size_t *element_bytes)
{
    *element_bytes = is_pointer(entry)                    ? sizeof(void *)
                     : entry->type < COUNT_OF(type_bytes) ? type_bytes[entry->type]
                                                          : 0;
    uint64_t array = entry->flags & ENTRY_ARRAY;
    if (is_pointer(entry) || (!array && !is_string(entry)))
        return *element_bytes;
    return !array || array == ENTRY_FIXED_ARRAY ? *element_bytes * entry->length : 0;
}

static struct entry find_message(const struct schema_attributes *attributes)
{
    size_t packing = attributes->fields & HAS_ALIGNMENT && attributes->packing ? attributes->packing : SIZE_MAX;
    size_t end = 0;
    bool is_end_known = true;
    /* With no count, an entry of type 0 is the last. */
    size_t count = !attributes->entries ? 0 : attributes->entry_count ? attributes->entry_count : SIZE_MAX;
    for (size_t i = 0; i < count && attributes->entries[i].type; i++) {
        struct entry entry = attributes->entries[i];
        size_t element_bytes;
        size_t bytes = measure(&entry, &element_bytes);
        bool is_placed = entry.offset || i == 0 || (is_end_known && element_bytes);
        if (is_placed && !entry.offset && element_bytes)
            entry.offset = roundup(end, MIN(element_bytes, packing));
        if ((entry.flags & ENTRY_ROLE) == ENTRY_MESSAGE && is_placed && !(entry.flags & ENTRY_RELATIVE))
            return entry;
        end = entry.offset + bytes;
        is_end_known = is_placed && bytes;
    }
    return (struct entry){0};
}

static uint64_t register_schema(const struct symbol *domain, const struct schema_attributes *attributes)
{
    if (!attributes)
        return 0;
    const char *name = attributes->fields & HAS_NAME && attributes->name ? attributes->name : "";
    struct schema *schema = malloc(sizeof *schema + strlen(name) + 1);
    if (!schema)
        return 0;
    schema->message = find_message(attributes);
    memcpy(schema->name, name, strlen(name) + 1);
    uint64_t id = attributes->fields & HAS_SCHEMA_ID && attributes->id ? attributes->id : next_id++;
    uint64_t key = schema_key(domain, id);
    lock_take(&lock);
    bool is_added = !map_get(&schemas, key) && map_put(&schemas, key, schema);
    lock_drop(&lock);
    if (!is_added)
        free(schema);
    return id;
}

static uint64_t register_enum(const struct symbol *domain, const struct enum_attributes *attributes)
{
    (void)domain;
    return attributes && attributes->fields & HAS_ENUM_ID && attributes->id ? attributes->id : next_id++;
}

/* NULL, with the holder untouched, if the payload has no message in a form that is read. */
static const char *read_message(struct name *name, const struct entry *entry, const struct payload *payload)
{
    bool is_registered = entry->type == TYPE_REGISTERED && !(entry->flags & (ENTRY_POINTER | ENTRY_ARRAY));
    bool is_narrow = entry->type == TYPE_STRING || entry->type == TYPE_UTF8;
    uint64_t array = entry->flags & ENTRY_ARRAY;
    if (!payload->bytes || entry->offset >= payload->size || array > ENTRY_TERMINATED_ARRAY ||
        !(is_registered || is_narrow || entry->type == TYPE_UTF32))
        return NULL;
    const void *text = (const char *)payload->bytes + entry->offset;
    size_t room = payload->size - entry->offset;
    if (is_registered || is_pointer(entry)) {
        if (room < sizeof text)
            return NULL;
        memcpy(&text, text, sizeof text);
        room = SIZE_MAX;
    }
    if (is_registered)
        return name_of_narrow(name, text ? ((const struct symbol *)text)->text : NULL);
    size_t most = MIN(room / type_bytes[entry->type], entry->length ? entry->length : SIZE_MAX);
    return is_narrow ? name_of_part(name, text, most) : name_of_wide(name, text, most);
}

const char *name_of_payloads(struct name *name, const struct symbol *domain, const struct payload *payloads,
                             size_t count)
{
    const char *schema_name = "";
    for (size_t i = 0; payloads && i < count; i++) {
        uint64_t key = schema_key(domain, payloads[i].schema);
        lock_take(&lock);
        const struct schema *schema = map_get(&schemas, key);
        lock_drop(&lock);
        const char *message = schema ? read_message(name, &schema->message, &payloads[i]) : NULL;
        if (message)
            return message;
        if (schema && !*schema_name)
            schema_name = schema->name;
    }
    return name_of_narrow(name, schema_name);
}

static void mark(const struct symbol *domain, const struct payload *payloads, size_t count)
{
    struct name name;
    event_mark(domain, name_of_payloads(&name, domain, payloads, count), &name);
    name_free(&name);
}

static int push(const struct symbol *domain, const struct payload *payloads, size_t count)
{
    struct name name;
    int place = event_push(domain, name_of_payloads(&name, domain, payloads, count), &name);
    name_free(&name);
    return place;
}

static int pop(const struct symbol *domain, const struct payload *payloads, size_t count)
{
    (void)payloads, (void)count;
    return pitot_private_pop(stack_of(domain));
}

static uint64_t start(const struct symbol *domain, const struct payload *payloads, size_t count)
{
    struct name name;
    uint64_t id = event_start(domain, name_of_payloads(&name, domain, payloads, count), &name);
    name_free(&name);
    return id;
}

static void stop(const struct symbol *domain, uint64_t id, const struct payload *payloads, size_t count)
{
    (void)domain, (void)payloads, (void)count;
    (void)pitot_range_stop(id);
}

static uint8_t is_enabled(const struct symbol *domain)
{
    (void)domain;
    return 1;
}

/* Called for each extension in each module of the program. What is left unset becomes a call that does nothing. */
PITOT_API int InitializeInjectionNvtxExtension(const struct module *module);

int InitializeInjectionNvtxExtension(const struct module *module)
{
    static const any_function functions[] = {
        (any_function)register_schema,
        (any_function)register_enum,
        (any_function)mark,
        (any_function)push,
        (any_function)pop,
        (any_function)start,
        (any_function)stop,
        (any_function)is_enabled,
    };
    if (module->id != MODULE_PAYLOAD || module->compatibility >> 8 != COMPATIBILITY_MAJOR || !module->segment_count)
        return 1;
    for (size_t id = 0; id < COUNT_OF(functions) && id < module->segments->slot_count; id++)
        module->segments->slots[id] = functions[id];
    return 1;
}
